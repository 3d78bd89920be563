import { dirname, relative } from 'node:path';
import { isFolder, isWithin, normalPath, walk } from '../../files/paths.ts';
import { matchesAny, type PathTest } from '../../files/selection.ts';
import type { StateContext } from '../define.ts';

const keyFor = (folder: string): string => `files of ${normalPath(folder)}`;

/** Lets a later `clean` that requires this state tell its files from strangers. */
export function recordManagedPaths({ run }: StateContext, folder: string, paths: readonly string[]): void {
  run.facts.set(keyFor(folder), paths);
}

/** What the file states that this one requires look after. A directory counts with all that it holds. */
function requiredPaths(root: string, { run }: StateContext): string[] {
  return run.required().flatMap((low) => {
    const name = low.get('name');
    if (low.get('state') !== 'file' || typeof name !== 'string') return [];
    const path = normalPath(name);
    if (!isWithin(root, path)) return [];
    const recorded = low.get('fun') === 'recurse' ? (run.facts.get(keyFor(path)) as string[] | undefined) : undefined;
    return [path, ...(recorded ?? (isFolder(path) ? Array.from(walk(path), (entry) => entry.path) : []))];
  });
}

export interface Strangers {
  /** Removing these removes them all. */
  readonly tops: string[];
  readonly all: string[];
}

/** What `clean` removes from a folder. */
export function strangersIn(
  folder: string,
  managed: readonly string[],
  excluded: readonly PathTest[],
  context: StateContext,
): Strangers {
  const root = normalPath(folder);
  const strangers: Strangers = { tops: [], all: [] };
  if (!isFolder(root)) return strangers;
  const present = Array.from(walk(root), (entry) => entry.path);
  const spared = present.filter((path) => matchesAny(excluded, relative(root, path)));
  const kept = new Set([root]);
  for (const start of [...managed, ...requiredPaths(root, context), ...spared]) {
    for (let path = normalPath(start); !kept.has(path); path = dirname(path)) kept.add(path);
  }
  for (const path of present.filter((each) => !kept.has(each))) {
    strangers.all.push(path);
    if (kept.has(dirname(path))) strangers.tops.push(path);
  }
  return strangers;
}
