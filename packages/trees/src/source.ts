import type { Stats } from 'node:fs';
import type { FileListing } from '@muster/protocol';
import { compareText } from '@muster/values';

export interface Located {
  /** With every link followed. */
  readonly real: string;
  readonly stats: Stats;
}

/** Files by environment: some folders, a repository, or several of those. */
export interface FileSource {
  environments(): string[] | Promise<string[]>;
  find(path: string, saltenv: string): Promise<Located | undefined>;
  /** All whose path starts with `prefix`. */
  list(saltenv: string, prefix?: string): Promise<FileListing>;
}

function union(lists: readonly string[][]): string[] {
  return [...new Set(lists.flat())].sort(compareText);
}

/** The first source that has a file supplies it. */
export function layered(sources: readonly FileSource[]): FileSource {
  if (sources.length === 1 && sources[0]) return sources[0];
  return {
    environments: async () => union(await Promise.all(sources.map((source) => source.environments()))),
    async find(path, saltenv) {
      for (const source of sources) {
        const found = await source.find(path, saltenv);
        if (found) return found;
      }
      return undefined;
    },
    async list(saltenv, prefix) {
      const listings = await Promise.all(sources.map((source) => source.list(saltenv, prefix)));
      const all = (part: 'files' | 'dirs' | 'emptyDirs'): string[] => union(listings.map((listing) => listing[part]));
      const symlinks = new Map(listings.toReversed().flatMap((listing) => [...listing.symlinks]));
      return { files: all('files'), dirs: all('dirs'), emptyDirs: all('emptyDirs'), symlinks };
    },
  };
}

/** Opens the source when it is first asked something, and then keeps it. */
export function deferred(open: () => Promise<FileSource>): FileSource {
  let opened: Promise<FileSource> | undefined;
  const source = (): Promise<FileSource> => {
    opened ??= open();
    return opened;
  };
  return {
    environments: async () => (await source()).environments(),
    find: async (path, saltenv) => (await source()).find(path, saltenv),
    list: async (saltenv, prefix) => (await source()).list(saltenv, prefix),
  };
}
