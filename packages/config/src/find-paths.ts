import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, compareText, globMatcher, MusterError, messageOf } from '@muster/values';

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

export function isAbsence(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isAbsence(error)) return [];
    // What cannot be listed might hold a restriction, so it is not passed over.
    throw new MusterError('INVALID_CONFIG', `Cannot list ${folder}: ${messageOf(error)}`, { cause: error });
  }
}

/** The paths that a pattern names from `folder`, sorted. As in a shell, a wildcard skips hidden names. */
export function findPaths(folder: string, pattern: string): string[] {
  let paths = [pattern.startsWith('/') ? '/' : folder];
  let hasMatched = false;
  for (const part of pattern.split('/')) {
    if (!hasWildcard(part)) {
      paths = paths.map((path) => join(path, part));
      if (hasMatched) paths = paths.filter((path) => existsSync(path));
      continue;
    }
    const matches = globMatcher(part);
    const isWanted = (name: string): boolean => matches(name) && (part.startsWith('.') || !name.startsWith('.'));
    paths = paths.flatMap((path) => namesIn(path).flatMap((name) => (isWanted(name) ? [join(path, name)] : [])));
    hasMatched = true;
  }
  return paths.sort(compareText);
}

/** Reads a leading `~` as this user's home. */
export function withHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}
