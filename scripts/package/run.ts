// Builds packages with Node inside. Usage: npm run package -- [--out FOLDER] [--revision NUMBER] [tar] [deb] [rpm]
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { FORMATS } from './formats.ts';
import { CHECKOUT, readManifest } from './release.ts';
import { stage } from './stage.ts';

function buildPackages(work: string): void {
  const { values, positionals } = parseArgs({
    options: {
      out: { type: 'string', default: join(CHECKOUT, 'release') },
      revision: { type: 'string', default: '1' },
    },
    allowPositionals: true,
  });
  const { out, revision } = values;
  const unknown = positionals.find((name) => !FORMATS.has(name));
  if (unknown !== undefined) throw new Error(`The formats are ${[...FORMATS.keys()].join(', ')}, not "${unknown}".`);
  if (!/^\d+$/.test(revision)) throw new Error(`--revision must be a whole number, not "${revision}".`);
  if (process.platform !== 'linux' || !['x64', 'arm64'].includes(process.arch)) {
    throw new Error('Packages are built on Linux, for x64 or arm64.');
  }

  const release = { manifest: readManifest(CHECKOUT), revision, root: join(work, 'root'), outFolder: resolve(out) };
  mkdirSync(release.outFolder, { recursive: true });
  stage(release.root, release.manifest);
  for (const [name, build] of FORMATS) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    console.log(build({ ...release, scratch: mkdtempSync(join(work, name)) }));
  }
}

const work = mkdtempSync(join(tmpdir(), 'muster-package-'));
try {
  buildPackages(work);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true, force: true });
}
