import { setMaxListeners } from 'node:events';
import { allPillarRemotes, type GitRemote, gitfsRemotes, type Logger, type MasterConfig } from '@muster/config';
import { pause } from '@muster/protocol';
import { describeFailure, type GitfsCopy, Mirror, type Refs } from '@muster/trees';
import type { EventBus } from '../events/bus.ts';

/** How long after the start a request waits for remotes that have no copy yet. */
const FIRST_FETCH_PATIENCE_MS = 5000;

export interface FetchOutcome {
  readonly changed: boolean;
  readonly error?: string;
}

interface GitParts {
  readonly config: MasterConfig;
  readonly bus: EventBus;
  readonly log: Logger;
}

/** One repository, fetched on a timer of its own so that it holds up no other. */
class Follower {
  refs: Refs | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<FetchOutcome> | undefined;
  #isFailing = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly mirror: Mirror,
    private readonly purpose: GitRemote['purpose'],
    public intervalSeconds: number,
    private readonly parts: GitParts,
    private readonly stopping: AbortSignal,
  ) {
    stopping.addEventListener('abort', () => clearTimeout(this.#timer));
  }

  /** A fetch that is under way may have missed a push, so callers share the one after it. Never rejects. */
  update(): Promise<FetchOutcome> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return this.#fetch();
    });
    this.#running = this.#next;
    return this.#next;
  }

  async #fetch(): Promise<FetchOutcome> {
    const { bus, log } = this.parts;
    const { purpose, mirror } = this;
    const remote = mirror.address;
    clearTimeout(this.#timer);
    try {
      this.stopping.throwIfAborted();
      const changed = await mirror.fetch();
      if (changed || !this.refs) this.refs = await mirror.refs();
      this.stopping.throwIfAborted();
      if (this.#isFailing) {
        log.warn(`${purpose} ${remote} can be fetched again`);
        bus.announce(`muster/${purpose}/recovered`, { remote });
      }
      if (changed) bus.announce(`muster/${purpose}/updated`, { remote });
      this.#isFailing = false;
      return { changed };
    } catch (cause) {
      const error = describeFailure(cause, this.refs !== undefined);
      if (this.stopping.aborted) return { changed: false, error: 'The master is stopping.' };
      log.warn(`${purpose} ${remote}: ${error}`);
      if (!this.#isFailing)
        bus.announce(`muster/${purpose}/failed`, { remote, error, has_copy: this.refs !== undefined });
      this.#isFailing = true;
      return { changed: false, error };
    } finally {
      if (!this.stopping.aborted) this.#timer = setTimeout(() => void this.update(), this.intervalSeconds * 1000);
    }
  }
}

/** Keeps the copies for gitfs and git pillar up to date. */
export class GitRemotes {
  /** Resolves when every remote has a copy or has failed, or else after a few seconds. */
  ready: Promise<unknown> = Promise.resolve();
  readonly gitfs;
  readonly pillar;
  readonly #followers = new Map<string, Follower>();
  readonly #stopping = new AbortController();

  constructor(private readonly parts: GitParts) {
    setMaxListeners(0, this.#stopping.signal);
    this.gitfs = gitfsRemotes(parts.config).map((remote) => ({ remote, follower: this.#follow(remote) }));
    this.pillar = allPillarRemotes(parts.config).map((remote) => ({ remote, follower: this.#follow(remote) }));
  }

  /** Reads what earlier runs fetched, and starts fetching without waiting for it. */
  async start(): Promise<void> {
    const firsts: Promise<unknown>[] = [];
    for (const follower of this.#followers.values()) {
      follower.refs = await follower.mirror.refs();
      const fetched = follower.update();
      if (!follower.refs) firsts.push(fetched);
    }
    if (firsts.length === 0) return;
    const patience = pause(FIRST_FETCH_PATIENCE_MS, this.#stopping.signal);
    this.ready = Promise.race([Promise.all(firsts), patience]);
  }

  stop(): void {
    this.#stopping.abort();
  }

  gitfsCopies(): GitfsCopy[] {
    return this.gitfs.map(({ remote, follower: { mirror, refs } }) => ({ remote, mirror, refs }));
  }

  /** Entries with one address, such as the branches of a pillar repository, share a copy and its fetches. */
  #follow(remote: GitRemote): Follower {
    const { signal } = this.#stopping;
    const mirror = new Mirror(this.parts.config, remote, signal);
    const follower =
      this.#followers.get(mirror.folder) ??
      new Follower(mirror, remote.purpose, remote.update_interval, this.parts, signal);
    follower.intervalSeconds = Math.min(follower.intervalSeconds, remote.update_interval);
    this.#followers.set(mirror.folder, follower);
    return follower;
  }
}
