import { randomBytes } from 'node:crypto';
import { createReadStream, lutimesSync, mkdirSync, readdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { removeTree } from '@muster/protocol';
import { codeOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { type Access, setAccess } from './access.ts';
import { entriesOf, existing, isFolder, isWithin, lookAt, nativePath, realPath, withoutEndSlash } from './paths.ts';
import { replaceFile } from './replace-file.ts';

/** A free name from which a rename can reach `path`. */
export function temporaryBeside(path: string): string {
  return join(dirname(path), `.muster-${randomBytes(8).toString('hex')}`);
}

/** Makes a folder and those above it. Only the ones that it makes get `access`. */
export function makeFolders(path: string, access: Access = {}): void {
  if (isFolder(path)) return;
  makeFolders(dirname(path), access);
  try {
    mkdirSync(path, (access.mode ?? 0o777) & 0o777);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    if (isFolder(path)) return;
    throw new ExecutionError(`${path} is in the way: it is not a directory`);
  }
  setAccess(path, access);
}

/** The place of the path itself: links above it are followed, and a link at its end is not. */
export function placeOf(path: string): string {
  const parent = dirname(path);
  return join(
    lookAt(parent) && isFolder(parent) ? realPath(parent) : parent === path ? '' : placeOf(parent),
    basename(path) || '/',
  );
}

/** Removes a file, a link or a whole tree, and never what a link leads to. Says whether there was anything. */
export function removePath(given: string): boolean {
  const path = withoutEndSlash(given);
  const stats = lookAt(path);
  if (!stats) return false;
  if (stats.isDirectory() && realPath(path) === '/') throw new ExecutionError('refusing to remove /');
  removeTree(nativePath(path));
  return true;
}

const rename = (from: string, to: string): void => renameSync(nativePath(from), nativePath(to));

/** Renames over whatever is there. Where a folder is involved that takes two steps, and a failure undoes the first. */
export function renameOver(from: string, to: string): void {
  const old = lookAt(to);
  if (!old || (!old.isDirectory() && !lookAt(from)?.isDirectory())) {
    rename(from, to);
    return;
  }
  const aside = temporaryBeside(to);
  rename(to, aside);
  try {
    rename(from, to);
  } catch (error) {
    rename(aside, to);
    throw error;
  }
  removePath(aside);
}

/** Builds something beside `path`, and puts it there only once it is whole. */
export async function buildInPlaceOf(path: string, build: (temporary: string) => void | Promise<void>): Promise<void> {
  const temporary = temporaryBeside(path);
  try {
    await build(temporary);
    renameOver(temporary, path);
  } finally {
    removePath(temporary);
  }
}

export interface CopyOptions {
  readonly keepOwner?: boolean;
  readonly keepTimes?: boolean;
}

/** Copies a file, a link or a tree with its modes, into whatever is already at `to`. */
export async function copyTree(from: string, to: string, options: CopyOptions = {}): Promise<void> {
  if (!from.isWellFormed()) throw new ExecutionError(`${from.toWellFormed()} cannot be copied: its name is not UTF-8`);
  const stats = existing(from, false);
  const owner = options.keepOwner ? { uid: stats.uid, gid: stats.gid } : {};
  // A copy that belongs to root must not run as root because the original ran as someone else.
  const isSameOwner = options.keepOwner || stats.uid === process.geteuid?.();
  const mode = stats.mode & (isSameOwner || stats.isDirectory() ? 0o7777 : 0o1777);
  if (stats.isSymbolicLink()) {
    await buildInPlaceOf(to, (temporary) => symlinkSync(readlinkSync(from), temporary));
    setAccess(to, owner);
  } else if (stats.isDirectory()) {
    if (isWithin(placeOf(from), placeOf(to))) throw new ExecutionError(`${from} cannot be copied into itself`);
    const isNew = !isFolder(to);
    if (isNew) mkdirSync(to, 0o700);
    for (const { path } of entriesOf(from)) await copyTree(path, join(to, basename(path)), options);
    if (isNew) setAccess(to, { ...owner, mode });
  } else if (stats.isFile()) {
    await replaceFile(to, contentsOf(from), { ...owner, mode, followLinks: false });
  } else throw new ExecutionError(`${from} is a special file, which cannot be copied`);
  if (options.keepTimes) lutimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Opens the file only when it is read, so that a write which fails first leaves nothing open. */
export async function* contentsOf(path: string): AsyncIterable<Uint8Array> {
  yield* createReadStream(path, { highWaterMark: 1024 * 1024 });
}

/** Moves over whatever is there, to another file system too. */
export async function movePath(from: string, to: string): Promise<void> {
  if (placeOf(from) === placeOf(to)) return;
  if (isWithin(placeOf(to), placeOf(from))) throw new ExecutionError(`${from} cannot replace ${to}, which holds it`);
  try {
    renameOver(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const options = { keepOwner: process.geteuid?.() === 0, keepTimes: true };
    await buildInPlaceOf(to, (temporary) => copyTree(from, temporary, options));
    removePath(from);
  }
}

export interface Pruning {
  /** The folders that are empty, or hold only such, innermost first. */
  readonly deleted: string[];
  /** Each of the others with its reason, apart from those that are too young. */
  readonly errors: [path: string, reason: string][];
}

/** What becomes of the folders at `path`, and with `recurse` under it, if the empty ones are removed. */
export function pruningOf(path: string, recurse: boolean, olderThanDays?: number): Pruning {
  const pruning: Pruning = { deleted: [], errors: [] };
  const goes = (folder: string): boolean => {
    const inner = recurse ? entriesOf(folder).filter(({ stats }) => stats.isDirectory()) : [];
    const isEmptied = inner.filter((entry) => goes(entry.path)).length === readdirSync(nativePath(folder)).length;
    if (olderThanDays && Date.now() - existing(folder).mtimeMs <= olderThanDays * 86_400_000) return false;
    if (isEmptied) pruning.deleted.push(folder);
    else pruning.errors.push([folder, 'it is not empty']);
    return isEmptied;
  };
  goes(path);
  return pruning;
}
