import { basename, dirname, join } from 'node:path';
import {
  type Access,
  accessChanges,
  ExecutionError,
  entriesOf,
  isEmpty,
  isFolder,
  isWithin,
  lookAt,
  realPath,
  temporaryBeside,
  walk,
} from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import type { Archive } from './archive.ts';

export interface Extraction {
  /** Paths to remove, once the archive has been unpacked without fault. */
  readonly removed?: readonly string[];
  /** Of the target, if it has to be made, and of what `isOwned` picks, which by default is all that is unpacked. */
  readonly owner?: Access;
  readonly isOwned?: (path: string) => boolean;
}

type Move = readonly [from: string, to: string];

/** The renames that merge `staged` into `target`. A link in the target is entered only if it stays inside `root`. */
function movesInto(staged: string, target: string, root: string, removed: ReadonlySet<string>): Move[] {
  return entriesOf(staged).flatMap(({ path, stats }): Move[] => {
    const to = join(target, basename(path));
    const found = removed.has(target) || removed.has(to) ? undefined : lookAt(to);
    if (!found || (!stats.isDirectory() && !found.isDirectory())) return [[path, to]];
    if (!stats.isDirectory() || !isFolder(to)) throw new ExecutionError(`${to} is in the way of the archive`);
    if (!isWithin(realPath(root), realPath(to))) {
      throw new ExecutionError(`${to} is a link that leads out of ${root}, so nothing is unpacked through it`);
    }
    return movesInto(path, to, root, removed);
  });
}

/**
 * Unpacks beside the target and only then moves the files in, so a corrupt archive changes nothing and each file is
 * replaced in one step. Says whether anything was given a new owner.
 */
export async function extract(
  runtime: MinionRuntime,
  archive: Archive,
  target: string,
  extraction: Extraction = {},
): Promise<boolean> {
  const { host } = runtime;
  const { removed = [], owner = {}, isOwned = () => true } = extraction;
  let nearest = removed.includes(target) ? dirname(target) : target;
  while (!isFolder(nearest)) nearest = dirname(nearest);
  const scratch = temporaryBeside(join(nearest, 'archive'));
  // An archive with the member `.` sets the mode of the folder it is unpacked in, so the private one is above that.
  const staged = join(scratch, 'staged');
  host.fs.mkdirSync(scratch, 0o700);
  try {
    host.fs.mkdirSync(staged);
    await archive.unpack(staged, runtime);
    let hasNewOwner = false;
    // Looked at first: the second name of a hard link would show the mode that chown has already cut.
    for (const { path, stats } of [...walk(staged)]) {
      if (isEmpty(accessChanges(owner, stats)) || !isOwned(join(target, path.slice(staged.length)))) continue;
      host.setAccess(path, { ...owner, mode: stats.mode & 0o7777 });
      hasNewOwner = true;
    }
    const moves = movesInto(staged, target, target, new Set(removed));
    for (const path of removed) host.removePath(path);
    host.makeFolders(target, owner);
    for (const [from, to] of moves) await host.movePath(from, to);
    return hasNewOwner;
  } finally {
    host.removePath(scratch);
  }
}
