import { lstatSync, rmSync, unlinkSync } from 'node:fs';
import { codeOf } from '@muster/values';

// On some releases of Node 24, `rmSync` looks through a link: it leaves a dangling one, and refuses one to a folder.

/** Removes a file or a link, if there is one. */
export function removeFile(path: string | Buffer): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}

/** Removes a file, a link or a folder with all that it holds, and never what a link leads to. */
export function removeTree(path: string | Buffer): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) rmSync(path, { recursive: true, force: true });
  else removeFile(path);
}
