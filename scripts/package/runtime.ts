import { cpSync, existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { readManifest } from './release.ts';

/** Where Node's own archives and the distributions' packages keep it, from the folder of the program. */
const NODE_LICENCES = ['../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE', '../LICENSE'];
const OTHER_MACHINES = ['darwin', 'win32', 'musl', process.arch === 'x64' ? 'arm64' : 'x64'];
const UNNEEDED = new RegExp(`(^|/)node_modules$|\\.(map|c|h)$|\\b(${OTHER_MACHINES.join('|')})(\\b|_)`);

/** Copies the Node that runs this. */
export function copyNode(target: string): void {
  const isShared = ([name, value]: [string, unknown]): boolean => name.startsWith('node_shared') && value === true;
  const licence = NODE_LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  const advice = 'Build with a release from nodejs.org.';
  if (Object.entries(process.config.variables).some(isShared)) {
    throw new Error(`${process.execPath} needs shared libraries that other machines may lack. ${advice}`);
  }
  if (!licence) throw new Error(`The licence of ${process.execPath} was not found, and must go with it. ${advice}`);
  cpSync(process.execPath, join(target, 'node'));
  cpSync(licence, join(target, 'LICENSE'), { dereference: true });
}

function findPackage(name: string, from: string): string | undefined {
  const folders = createRequire(join(from, 'package.json')).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** Copies what the bundles leave out, which is the native modules and their loaders, for this kind of machine alone. */
export function copyDependencies(from: string, target: string): void {
  const { dependencies = {}, optionalDependencies = {} } = readManifest(from);
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const source = findPackage(name, from);
    if (!source && name in optionalDependencies) continue;
    if (!source) throw new Error(`${name} is not installed. Run npm run bundle.`);
    const copy = join(target, 'node_modules', name);
    cpSync(source, copy, { recursive: true, filter: (path) => !UNNEEDED.test(relative(source, path)) });
    copyDependencies(source, copy);
  }
}
