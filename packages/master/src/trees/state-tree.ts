// The state tree is what the master's file server offers: the folders of `file_roots` and the repositories of gitfs.
// `git-remotes.ts` fetches the repositories in the background. A job goes on reading the commits that were current at
// its first request, so a fetch cannot change its files halfway through.
import { backendName, type Logger, type MasterConfig } from '@muster/config';
import { backendsOf, type FileSource, type GitfsCopy, layered } from '@muster/trees';
import type { GitRemotes } from './git-remotes.ts';

/** Past this, the jobs that asked least recently are forgotten, and go on with the present version. */
const MAX_VIEWS = 100_000;
const MAX_VERSIONS = 100;

interface Version {
  readonly copies: readonly GitfsCopy[];
  readonly backends: ReadonlyMap<string, FileSource>;
  readonly files: FileSource;
  readonly serial: number;
}

export class StateTree {
  readonly #views = new Map<string, Version>();
  #latest: Version | undefined;

  constructor(
    private readonly config: MasterConfig,
    private readonly git: GitRemotes,
    private readonly log: Logger,
  ) {}

  /** `wanted` names backends, or with a leading `-` those to leave out. */
  async current(wanted: readonly string[] = []): Promise<FileSource> {
    const { backends } = await this.#present();
    return layered([...backends].filter(([name]) => isChosen(name, wanted)).map(([, files]) => files));
  }

  async seenBy(view: string | undefined): Promise<FileSource> {
    const present = await this.#present();
    if (view === undefined || present.copies.length === 0) return present.files;
    const version = this.#views.get(view) ?? present;
    this.#views.delete(view);
    this.#views.set(view, version);
    for (const [oldest, { serial }] of this.#views) {
      if (this.#views.size <= MAX_VIEWS && (oldest === view || present.serial - serial <= MAX_VERSIONS)) break;
      this.#views.delete(oldest);
    }
    return version.files;
  }

  async #present(): Promise<Version> {
    if (this.git.gitfs.length > 0) await this.git.ready;
    const copies = this.git.gitfsCopies();
    if (this.#latest?.copies.every(({ refs }, position) => refs === copies[position]?.refs)) return this.#latest;
    const backends = backendsOf(this.config, copies, this.log);
    this.#latest = {
      copies,
      backends,
      files: layered([...backends.values()]),
      serial: (this.#latest?.serial ?? 0) + 1,
    };
    return this.#latest;
  }
}

export function isChosen(backend: string, wanted: readonly string[]): boolean {
  const named = wanted.filter((name) => !name.startsWith('-')).map(backendName);
  const excluded = wanted.filter((name) => name.startsWith('-')).map((name) => backendName(name.slice(1)));
  return !excluded.includes(backend) && (named.length === 0 || named.includes(backend));
}
