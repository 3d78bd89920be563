import { lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, posix } from 'node:path';
import { codeOf, compareText, type Schema, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { decodeText, encodeText } from './text.ts';

function homeOf(user: string): string | undefined {
  if (user === '') return homedir();
  const accounts = readFileSync('/etc/passwd', 'utf8').split('\n');
  return accounts.find((line) => line.startsWith(`${user}:`))?.split(':')[5];
}

/** A path in which a leading `~` or `~user` stands for a home folder. */
export const anyPath: Schema<string> = t.text.refined('a path', (text) =>
  text.includes('\0') ? undefined : text.replace(/^~([^/]*)/, (whole, user: string) => homeOf(user) ?? whole),
);

export const absolutePath: Schema<string> = anyPath.refined('an absolute path', (path) =>
  isAbsolute(path) ? path : undefined,
);

/** With a slash at its end, a path to a link would name what the link leads to. */
export function withoutEndSlash(path: string): string {
  return path.replace(/(?<=.)\/+$/, '');
}

export function normalPath(path: string): string {
  return withoutEndSlash(posix.normalize(path));
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** A name that is not UTF-8 is listed with lone surrogates for its stray bytes. This is what the system knows it by. */
export function nativePath(path: string): string | Buffer {
  return path.isWellFormed() ? path : encodeText(path);
}

/** With every link followed. */
export function realPath(path: string): string {
  return decodeText(realpathSync.native(nativePath(path), 'buffer'));
}

function namesIn(folder: string): string[] {
  const names = readdirSync(nativePath(folder));
  if (!names.some((name) => name.includes('\ufffd'))) return names;
  return readdirSync(nativePath(folder), 'buffer').map((name) => decodeText(name));
}

function statsFrom(read: typeof statSync, path: string): Stats | undefined {
  try {
    return read(nativePath(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR' || codeOf(error) === 'ELOOP') return undefined;
    throw error;
  }
}

// These block, because a trip through the thread pool costs many times what the system call does.

/** What is at the path itself, which may be a link. */
export const lookAt = (path: string): Stats | undefined => statsFrom(lstatSync, path);
/** What the path leads to. */
export const lookThrough = (path: string): Stats | undefined => statsFrom(statSync, path);

export const isFolder = (path: string): boolean => lookThrough(path)?.isDirectory() ?? false;
export const isFile = (path: string): boolean => lookThrough(path)?.isFile() ?? false;

export function existing(path: string, followLinks = true): Stats {
  const stats = followLinks ? lookThrough(path) : lookAt(path);
  if (!stats) throw new ExecutionError(`${path} does not exist`);
  return stats;
}

export interface Entry {
  readonly path: string;
  readonly stats: Stats;
  /** 1 for what is directly in the folder. */
  readonly depth: number;
}

export function entriesOf(folder: string, depth = 1): Entry[] {
  return namesIn(folder)
    .sort(compareText)
    .flatMap((name) => {
      const path = folder.endsWith('/') ? folder + name : `${folder}/${name}`;
      const stats = lookAt(path);
      return stats ? [{ path, stats, depth }] : [];
    });
}

/** Everything under a folder, parents first. It never goes through a link. */
export function* walk(folder: string, maxDepth = Number.POSITIVE_INFINITY, depth = 1): Generator<Entry> {
  if (depth > maxDepth) return;
  for (const entry of entriesOf(folder, depth)) {
    yield entry;
    if (entry.stats.isDirectory()) yield* walk(entry.path, maxDepth, depth + 1);
  }
}

/** The paths of the regular files under a folder. */
export function filesBelow(folder: string): string[] {
  return [...walk(folder)].filter(({ stats }) => stats.isFile()).map(({ path }) => path);
}
