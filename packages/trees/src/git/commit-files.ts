import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from '@muster/config';
import { ExecutionError } from '@muster/host';
import type { FileListing } from '@muster/protocol';
import { isWithin, Roots, type ServingOptions, treePath } from '../roots.ts';
import type { FileSource, Located } from '../source.ts';
import type { Mirror, Refs } from './mirror.ts';

export type RefType = 'branch' | 'tag' | 'sha';

export const REF_PREFIXES = { branch: 'refs/heads/', tag: 'refs/tags/' } as const;

/** The name is only looked up, so it reaches neither a path nor a command line. */
export async function resolveRef(
  mirror: Mirror,
  refs: Refs,
  name: string,
  types: readonly RefType[],
): Promise<string | undefined> {
  for (const type of types) {
    const commit = type === 'sha' ? await mirror.commitOf(name) : refs.get(REF_PREFIXES[type] + name);
    if (commit) return commit;
  }
  return undefined;
}

export interface Placement {
  readonly mirror: Mirror;
  readonly commit: string;
  readonly saltenv: string;
  readonly root: string;
  readonly mountpoint: string;
}

/** The folder `root` of one commit, seen under `mountpoint` in one environment. Links work within the commit. */
export class CommitFiles implements FileSource {
  #opened: { folder: string; roots: Roots } | undefined;
  readonly #mount: string;

  constructor(
    private readonly placement: Placement,
    private readonly options: ServingOptions,
    private readonly log: Logger,
  ) {
    this.#mount = placement.mountpoint && `${placement.mountpoint}/`;
  }

  environments(): string[] {
    return [this.placement.saltenv];
  }

  async hasRoot(): Promise<boolean> {
    return (await this.#roots()).environments().includes('root');
  }

  async find(path: string, saltenv: string): Promise<Located | undefined> {
    const name = treePath(path);
    if (saltenv !== this.placement.saltenv || !name?.startsWith(this.#mount)) return undefined;
    return (await this.#roots()).find(name.slice(this.#mount.length), 'root');
  }

  async list(saltenv: string, prefix = ''): Promise<FileListing> {
    const mount = this.#mount;
    if (saltenv !== this.placement.saltenv || !(prefix.startsWith(mount) || mount.startsWith(prefix)))
      return { files: [], dirs: [], emptyDirs: [], symlinks: new Map() };
    const inner = await (await this.#roots()).list('root', prefix.slice(mount.length));
    const mounted = (names: string[]): string[] => names.map((name) => mount + name);
    const above = [...mount.matchAll(/\//g)].map(({ index }) => mount.slice(0, index));
    return {
      files: mounted(inner.files),
      dirs: [...above.filter((name) => name.startsWith(prefix)), ...mounted(inner.dirs)],
      // git has no empty folders. One that looks so is a submodule.
      emptyDirs: [],
      symlinks: new Map(Array.from(inner.symlinks, ([name, target]) => [`${mount}${name}`, target])),
    };
  }

  async #roots(): Promise<Roots> {
    if (this.#opened && existsSync(this.#opened.folder)) return this.#opened.roots;
    const { mirror, commit, root } = this.placement;
    const folder = await realpath(await mirror.tree(commit));
    const real = await realpath(join(folder, root)).catch(() => undefined);
    if (real !== undefined && !isWithin(folder, real))
      throw new ExecutionError(`the root ${root} of ${mirror.address} is a link out of the repository`);
    const folders = new Map(real === undefined ? [] : [['root', [real]]]).set('commit', [folder]);
    this.#opened = { folder, roots: new Roots(folders, this.options, this.log) };
    return this.#opened.roots;
  }
}
