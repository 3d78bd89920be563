import { realpathSync, statSync } from 'node:fs';
import { readdir, readlink, realpath } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import type { Logger, TreeOptions } from '@muster/config';
import type { FileListing } from '@muster/protocol';
import { codeOf, compareText, globMatcher, pythonRegex } from '@muster/values';
import type { FileSource, Located } from './source.ts';

export const ANY_ENVIRONMENT = '__env__';
const NOT_THERE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);

export type ServingOptions = Pick<
  TreeOptions,
  'file_ignore_glob' | 'file_ignore_regex' | 'fileserver_followsymlinks' | 'fileserver_ignoresymlinks'
>;

/** What hides files from minions says nothing about pillar, which is never served. */
export const SERVE_ALL: ServingOptions = {
  file_ignore_glob: [],
  file_ignore_regex: [],
  fileserver_followsymlinks: true,
  fileserver_ignoresymlinks: false,
};

function unlessAbsent(error: unknown): undefined {
  if (!NOT_THERE.has(codeOf(error) ?? '')) throw error;
  return undefined;
}

/** A run looks up hundreds of files, and a trip through the thread pool costs many times what the call does. */
function atOnce<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    return unlessAbsent(error);
  }
}

/** A path within a tree in its one spelling, or nothing if it would climb out. */
export function treePath(path: string): string | undefined {
  const normal = posix.normalize(path);
  return path.includes('\0') || normal.startsWith('/') || normal.split('/')[0] === '..' ? undefined : normal;
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Names what is at a real path outside the roots, if no link may lead there. */
export type LinkPolicy = (real: string) => string | undefined;

/**
 * The one place where a name from outside becomes a file. The only way out of an environment's folders is a link in
 * them, and without `links` there is none.
 */
export class Roots implements FileSource {
  readonly #ignored: ((path: string) => boolean)[];
  readonly #reportedLinks = new Set<string>();

  constructor(
    private readonly roots: ReadonlyMap<string, readonly string[]>,
    private readonly options: ServingOptions,
    private readonly log: Logger,
    private readonly links?: LinkPolicy,
  ) {
    const regexes = options.file_ignore_regex.map((pattern) => pythonRegex(pattern));
    this.#ignored = [
      ...options.file_ignore_glob.map(globMatcher),
      ...regexes.map((regex) => (path: string) => regex.test(path)),
    ];
  }

  environments(): string[] {
    return [...this.roots.keys()].sort(compareText);
  }

  /** The first root that has the file supplies it. */
  async find(path: string, saltenv: string): Promise<Located | undefined> {
    const name = treePath(path);
    if (name === undefined) return undefined;
    for (const root of this.#rootsOf(saltenv)) {
      const found = await this.#locate(root, name, saltenv);
      if (found?.stats.isFile()) return found;
    }
    return undefined;
  }

  /** All whose path starts with `prefix`. Only the folders that can hold such a path are read. */
  async list(saltenv: string, prefix = ''): Promise<FileListing> {
    const [files, dirs, emptyDirs] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const symlinks = new Map<string, string>();
    const walk = async (
      root: string,
      folder: string,
      real: string,
      above: readonly string[],
      isLinked = false,
    ): Promise<void> => {
      const entries = (await readdir(real, { withFileTypes: true }).catch(unlessAbsent)) ?? [];
      if (entries.length === 0 && folder !== '' && folder.startsWith(prefix)) emptyDirs.add(folder);
      for (const entry of entries) {
        const name = folder === '' ? entry.name : `${folder}/${entry.name}`;
        const isWanted = name.startsWith(prefix);
        if ((!isWanted && !prefix.startsWith(`${name}/`)) || this.#isIgnored(root, name)) continue;
        const isLink = entry.isSymbolicLink();
        if (isLink && this.options.fileserver_ignoresymlinks) continue;
        if (isLink && isWanted && !symlinks.has(name)) symlinks.set(name, await readlink(join(real, entry.name)));
        // A linked folder may hold one that is barred.
        const target =
          isLink || isLinked ? await this.#locate(root, name, saltenv) : { real: join(real, entry.name), stats: entry };
        if (target?.stats.isFile() && isWanted) files.add(name);
        if (!target?.stats.isDirectory()) continue;
        if (isWanted) dirs.add(name);
        const isLoop = above.includes(target.real) || target.real === real;
        if (!isLoop && (!isLink || this.options.fileserver_followsymlinks))
          await walk(root, name, target.real, [...above, real], isLinked || isLink);
      }
    };
    for (const root of this.#rootsOf(saltenv)) {
      const real = await realpath(root).catch(unlessAbsent);
      if (real !== undefined) await walk(root, '', real, []);
    }
    const sorted = (names: Set<string>): string[] => [...names].sort(compareText);
    return { files: sorted(files), dirs: sorted(dirs), emptyDirs: sorted(emptyDirs), symlinks };
  }

  #rootsOf(saltenv: string): string[] {
    const own = this.roots.get(saltenv);
    const folders =
      own ?? this.roots.get(ANY_ENVIRONMENT)?.map((root) => root.replaceAll(ANY_ENVIRONMENT, () => saltenv));
    return (folders ?? []).map((root) => resolve(root));
  }

  #isIgnored(root: string, name: string): boolean {
    return this.#ignored.some((matches) => matches(name) || matches(join(root, name)));
  }

  async #locate(root: string, name: string, saltenv: string): Promise<Located | undefined> {
    if (this.#isIgnored(root, name)) return undefined;
    const path = join(root, name);
    const real = atOnce(() => realpathSync.native(path));
    if (real === undefined || (real !== path && !(await this.#mayFollow(root, name, real, saltenv)))) return undefined;
    const stats = atOnce(() => statSync(real));
    return stats && { real, stats };
  }

  /** A link may always lead into a root, so that environments can share files. */
  async #mayFollow(root: string, name: string, real: string, saltenv: string): Promise<boolean> {
    if (real === join(await realpath(root), name)) return true;
    if (this.options.fileserver_ignoresymlinks) return false;
    for (const folder of [saltenv, ...this.roots.keys()].flatMap((environment) => this.#rootsOf(environment))) {
      const realRoot = await realpath(folder).catch(unlessAbsent);
      if (realRoot !== undefined && isWithin(realRoot, real))
        return !this.#isIgnored(folder, posix.relative(realRoot, real));
    }
    const barred =
      this.links && this.options.fileserver_followsymlinks ? this.links(real) : 'a place outside the roots';
    if (barred === undefined) return true;
    if (!this.#reportedLinks.has(real))
      this.log.warn(`${join(root, name)} is not served: it leads to ${barred}, at ${real}`);
    this.#reportedLinks.add(real);
    return false;
  }
}
