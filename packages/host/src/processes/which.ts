import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Finds a program in the folders of `searchPath` and no others. Relative paths start at `cwd`. */
export function findProgram(name: string, searchPath: string, cwd = '.'): string | undefined {
  if (name.includes('/')) return isExecutable(resolve(cwd, name)) ? name : undefined;
  return searchPath
    .split(':')
    .filter(Boolean)
    .map((folder) => resolve(cwd, folder, name))
    .find(isExecutable);
}

/** Finds a program on the PATH, or in the system's own folders, which a daemon's PATH may lack. */
export function which(name: string): string | undefined {
  return findProgram(name, `${process.env.PATH ?? ''}:${SYSTEM_PATH}`);
}
