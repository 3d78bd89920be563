import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { type Dict, MusterError } from '@muster/values';

/** A plain copy is one job, which the master stores and puts on its event bus. */
const MAX_PLAIN_BYTES = 32 * 1024 * 1024;

function refuse(problem: string): never {
  throw new MusterError('INVALID_SOURCE', problem);
}

function statSource(path: string) {
  return statSync(path, { throwIfNoEntry: false }) ?? refuse(`${path} does not exist`);
}

function contentsOf(path: string): string | Uint8Array {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return bytes;
  }
}

/** The files of a plain copy, by path. */
export function readSources(sources: readonly string[]): Dict {
  const paths = sources.map((source) => resolve(source));
  let total = 0;
  for (const path of paths) {
    const stats = statSource(path);
    if (stats.isDirectory()) refuse(`${path} is a folder: use --chunked`);
    total += stats.size;
  }
  if (total > MAX_PLAIN_BYTES) refuse(`the files hold more than ${MAX_PLAIN_BYTES / 2 ** 20} MiB: use --chunked`);
  return new Map(paths.map((path) => [path, contentsOf(path)]));
}

/** A file, or an empty folder. The minion makes the folders above it. */
export interface Item {
  readonly source: string;
  readonly destination: string;
  readonly isFolder: boolean;
  readonly mode: number;
}

function itemsUnder(source: string, destination: string): Item[] {
  const stats = statSource(source);
  const item = { source, destination, isFolder: stats.isDirectory(), mode: stats.mode & 0o7777 };
  if (stats.isFile()) return [item];
  if (!item.isFolder) refuse(`${source} is neither a file nor a folder`);
  const names = readdirSync(source).sort();
  if (names.length === 0) return [item];
  return names.flatMap((name) => {
    const path = join(source, name);
    // As in Salt, a link to a folder is not followed: it may lead in a circle.
    const isFolderLink = lstatSync(path).isSymbolicLink() && statSource(path).isDirectory();
    return isFolderLink ? [] : itemsUnder(path, posix.join(destination, name));
  });
}

/** What a chunked copy sends. The destination names the file itself only for one file, and without a final slash. */
export function listItems(sources: readonly string[], destination: string): Item[] {
  return sources.flatMap((source) => {
    const path = resolve(source);
    const isRenamed = sources.length === 1 && !destination.endsWith('/') && !statSource(path).isDirectory();
    return itemsUnder(path, isRenamed ? destination : posix.join(destination, basename(path)));
  });
}
