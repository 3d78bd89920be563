import type { Commit, Store } from './store.ts';

/** A reader that has gone away without closing costs at most this long. */
const MAX_WAIT_MS = 30_000;

/** Lets readers wait at the store for what they asked about, so that nothing is ever queued for a slow one. */
export class LongPoll {
  readonly #watchers = new Set<(commit: Commit) => void>();

  constructor(store: Store) {
    store.onCommit((commit) => {
      for (const watcher of this.#watchers) watcher(commit);
    });
  }

  /** Reads again after each relevant commit, until a page is worth returning or the time is up. */
  async until<Page>(
    read: () => Promise<{ page: Page; ready: boolean }>,
    isRelevant: (commit: Commit) => boolean,
    signal: AbortSignal,
  ): Promise<Page> {
    let wake = (): void => {};
    let expired = false;
    const watcher = (commit: Commit): void => {
      if (isRelevant(commit)) wake();
    };
    const expire = (): void => {
      expired = true;
      wake();
    };
    const timer = setTimeout(expire, MAX_WAIT_MS);
    this.#watchers.add(watcher);
    signal.addEventListener('abort', expire);
    try {
      for (;;) {
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const { page, ready } = await read();
        if (ready || expired) return page;
        await woken;
        if (signal.aborted) return page;
      }
    } finally {
      clearTimeout(timer);
      this.#watchers.delete(watcher);
      signal.removeEventListener('abort', expire);
    }
  }
}
