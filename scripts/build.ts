import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type BuildOptions, build } from 'esbuild';
import { PARTED_PROGRAMS, PARTS_FILE } from '../packages/cli/src/launch/parts.ts';
import {
  EXTRA_CERTIFICATES,
  EXTRA_CERTIFICATES_ASIDE,
  ownProcessEnvironment,
} from '../packages/config/src/own-environment.ts';
import { buildParts } from './build/parts.ts';
import { includedLibraries, readyIndex } from './build/stand-ins.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const programFolder = join(root, 'packages/cli/src/bin');
const programs = readdirSync(programFolder).map((file) => basename(file, '.ts'));
const bundled = programs.filter((name) => !PARTED_PROGRAMS.includes(name));
const sourceOf = (program: string): string => join(programFolder, `${program}.ts`);

/** Replaces a file in one step, so that a daemon running from `dist` never starts a half-written job process. */
function replaceFile(path: string, contents: string | Uint8Array, mode = 0o644): void {
  mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${process.pid}`;
  writeFileSync(temporary, contents, { mode });
  renameSync(temporary, path);
}

const BUNDLING: BuildOptions & { write: false } = {
  outdir: join(dist, 'lib'),
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Node starts CommonJS about 10 ms sooner than ES modules.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // pg asks for its native twin only on request.
  external: [...Object.keys(manifest.dependencies), 'pg-native'],
  // Each use of `import.meta` falls back to `require`.
  logOverride: { 'empty-import-meta': 'silent' },
  write: false,
};

/** One bundle for each program, so that a command loads only what it uses. Each is a function that its launcher calls. */
async function bundlePrograms(): Promise<void> {
  const { outputFiles } = await build({
    ...BUNDLING,
    entryPoints: bundled.map(sourceOf),
    outExtension: { '.js': '.bundle.js' },
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
  });
  for (const { path, text } of outputFiles) {
    replaceFile(path, `// ${createHash('sha256').update(text).digest('hex')}\n${text}`);
  }
}

async function writeParts(): Promise<void> {
  const plugins = [await readyIndex(root, BUNDLING), includedLibraries(root, SEPARATE_LIBRARIES)];
  const parts = await buildParts(PARTED_PROGRAMS.map(sourceOf), root, { ...BUNDLING, plugins });
  replaceFile(join(dist, 'lib', PARTS_FILE), parts);
}

function dependencyOf(workspace: string, name: string): string {
  return createRequire(join(root, 'packages', workspace, 'package.json')).resolve(name);
}

/** What `separateLibrary` loads. */
const SEPARATE_LIBRARIES = {
  'iconv-lite': dependencyOf('values', 'iconv-lite'),
  plist: dependencyOf('modules', 'plist'),
  sucrase: dependencyOf('custom', 'sucrase'),
};

async function bundleLibraries(): Promise<void> {
  const { outputFiles } = await build({
    ...BUNDLING,
    entryPoints: {
      check: join(root, 'packages/check/src/check.ts'),
      client: join(root, 'packages/client/src/public.ts'),
      module: join(root, 'packages/custom/src/api.ts'),
      ...SEPARATE_LIBRARIES,
    },
    outExtension: { '.js': '.cjs' },
  });
  for (const file of outputFiles) replaceFile(file.path, file.contents);
}

/** The files that salt-api serves at /ui/. */
async function bundleDashboard(): Promise<void> {
  const source = join(root, 'packages/api/dashboard');
  const { outputFiles } = await build({
    entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'style.css'].map((name) => join(source, name)),
    outdir: join(dist, 'dashboard'),
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    write: false,
  });
  for (const file of outputFiles) replaceFile(file.path, file.contents);
}

/** The host for Python modules, which the bundles find beside their own folder. */
function copyPython(): void {
  const source = join(root, 'packages/custom/python');
  for (const name of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.py')) replaceFile(join(dist, 'python', name), readFileSync(join(source, name)));
  }
}

/** A line that the shell runs, and that Node then reads as a string and a comment. */
function shellLine(command: string): string {
  const [given, aside] = [EXTRA_CERTIFICATES, EXTRA_CERTIFICATES_ASIDE];
  const setAside = `[ -z "\${${given}+set}" ] || { export ${aside}="$${given}"; unset ${given}; }; `;
  // Its logins through LDAP trust what Node trusts.
  return `':' //; ${command === 'salt-api' ? '' : setAside}exec node "$0" "$@"`;
}

async function bundleLauncher(name: string): Promise<string> {
  const { outputFiles } = await build({ ...BUNDLING, entryPoints: [join(root, 'packages/cli/src/launch', name)] });
  return outputFiles.map(({ text }) => text).join('');
}

async function writeLaunchers(): Promise<void> {
  const [ofBundle, ofParts] = await Promise.all([bundleLauncher('start.ts'), bundleLauncher('start-parts.ts')]);
  const launcherOf = (program: string): string => (PARTED_PROGRAMS.includes(program) ? ofParts : ofBundle);
  replaceFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  for (const name of programs) replaceFile(join(dist, 'lib', `${name}.cjs`), launcherOf(name));
  for (const command of Object.keys(manifest.bin)) {
    replaceFile(join(dist, 'bin', command), `#!/bin/sh\n${shellLine(command)}\n${launcherOf(command)}`, 0o755);
  }
}

/** Otherwise each program's first start does it. */
async function fillCodeCache(): Promise<void> {
  const env = { ...ownProcessEnvironment(), MUSTER_COMPILE_ONLY: '1' };
  const compile = (name: string) => promisify(execFile)(process.execPath, [join(dist, 'lib', `${name}.cjs`)], { env });
  await Promise.all([...bundled, ...PARTED_PROGRAMS.slice(0, 1)].map(compile));
}

/** Writes the declarations of `muster/client` and `muster/module`, with workspace names turned into paths that resolve once installed. */
function writeTypes(): void {
  const types = join(dist, 'types');
  const tsc = spawnSync(
    join(root, 'node_modules/.bin/tsc'),
    ['-p', join(root, 'packages/client/tsconfig.types.json')],
    {
      stdio: 'inherit',
    },
  );
  if (tsc.status !== 0) throw new Error('The declarations could not be written');
  for (const name of readdirSync(types, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.d.ts'),
  )) {
    const path = join(types, name);
    const packages = relative(dirname(path), types);
    const text = readFileSync(path, 'utf8')
      .replace(/(['"])@muster\/(\w+)\1/g, `'${packages}/$2/src/index.js'`)
      .replace(/(['"])(\.[^'"]*)\.ts\1/g, "'$2.js'");
    writeFileSync(path, text);
  }
}

await Promise.all([bundlePrograms(), writeParts(), bundleLibraries(), bundleDashboard()]);
copyPython();
await writeLaunchers();
await fillCodeCache();
if (!process.argv.includes('--no-types')) writeTypes();
