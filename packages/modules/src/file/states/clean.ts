import { realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isFolder, isWithin, lookThrough, normalPath, placeOf, walk } from '@muster/host';
import type { PlanContext } from '@muster/runtime';
import { matchesAny, type PathTest } from '../selection.ts';
import { requiredClaims } from './required-paths.ts';

/** The paths in `root` that required states look after, whichever links their names go through. */
async function requiredPaths(root: string, context: PlanContext): Promise<string[]> {
  const realRoot = realpathSync(root);
  return (await requiredClaims(root, context)).flatMap(({ path: given, isWhole }) => {
    const path = normalPath(given);
    const places = [placeOf(path), ...(lookThrough(path) ? [realpathSync(path)] : [])];
    const inside = places
      .filter((place) => isWithin(realRoot, place))
      .map((place) => join(root, relative(realRoot, place)));
    return [...new Set(isWithin(root, path) ? [path, ...inside] : inside)].flatMap((top) =>
      isWhole && isFolder(top) ? [top, ...Array.from(walk(top), (entry) => entry.path)] : [top],
    );
  });
}

export interface Strangers {
  /** Removing these removes them all. */
  readonly tops: string[];
  readonly all: string[];
}

/** What `clean` removes from a folder. */
export async function strangersIn(
  folder: string,
  managed: readonly string[],
  excluded: readonly PathTest[],
  context: PlanContext,
): Promise<Strangers> {
  const root = normalPath(folder);
  const strangers: Strangers = { tops: [], all: [] };
  if (!isFolder(root)) return strangers;
  const present = Array.from(walk(root), (entry) => entry.path);
  const spared = present.filter((path) => matchesAny(excluded, relative(root, path)));
  const kept = new Set([root]);
  for (const start of [...managed, ...(await requiredPaths(root, context)), ...spared]) {
    for (let path = normalPath(start); !kept.has(path); path = dirname(path)) kept.add(path);
  }
  for (const path of present.filter((each) => !kept.has(each))) {
    strangers.all.push(path);
    if (kept.has(dirname(path))) strangers.tops.push(path);
  }
  return strangers;
}
