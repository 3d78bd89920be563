import { mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '@muster/values';

function createFolder(path: string, mode: number): void {
  try {
    mkdirSync(path, mode);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST' || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
  }
}

/**
 * Makes a folder and its missing parents, each with `mode` under the umask. Node's own recursive mkdir retries for ever
 * where the parent exists and the answer is still ENOENT, as in /proc or in a deleted working directory.
 */
export function createFolders(path: string, mode = 0o777): void {
  try {
    createFolder(path, mode);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' || dirname(path) === path) throw error;
    createFolders(dirname(path), mode);
    createFolder(path, mode);
  }
}
