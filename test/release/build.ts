// Builds the last release from this repository's history, once for all the tests in this folder.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';

const RELEASE = '17dfe2d38103ec0357b070dd234e46006ad12457';
const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));

function run(cwd: string, command: string, ...args: string[]): void {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${[command, ...args].join(' ')} failed: ${error?.message ?? stdout + stderr}`);
}

function buildIn(folder: string): string {
  try {
    run(REPOSITORY, 'git', 'cat-file', '-e', `${RELEASE}^{commit}`);
  } catch (cause) {
    const advice = 'In a shallow clone, run `git fetch --unshallow`. Or set MUSTER_RELEASE to a built checkout of it.';
    throw new Error(`The released commit ${RELEASE} cannot be read from this repository. ${advice}`, { cause });
  }
  const [archive, checkout] = [join(folder, 'source.tar'), join(folder, 'muster')];
  mkdirSync(checkout);
  run(REPOSITORY, 'git', 'archive', '--output', archive, RELEASE);
  run(checkout, 'tar', '--extract', '--file', archive);
  run(checkout, process.execPath, 'scripts/install.mjs');
  run(checkout, 'npm', 'run', 'build', '--', '--no-types');
  return checkout;
}

export default function setup(project: TestProject): (() => void) | undefined {
  const given = process.env.MUSTER_RELEASE;
  if (given) {
    if (!existsSync(join(given, 'dist/bin/salt-master'))) throw new Error(`MUSTER_RELEASE: ${given} has no build`);
    project.provide('release', resolve(given));
    return undefined;
  }
  const folder = mkdtempSync(join(tmpdir(), 'muster-release-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  try {
    project.provide('release', buildIn(folder));
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
