import type { Commit, Store } from './store.ts';

/** A reader that has gone away without closing costs at most this long. */
const MAX_WAIT_MS = 30_000;
/** The kernel takes an answer of this size whole, so it costs nothing if its reader has frozen while it waited. */
const BYTES_AFTER_WAIT = 64 * 1024;

/** Lets readers wait at the store for what they asked about, so that nothing is ever queued for a slow one. */
export class LongPoll {
  readonly #watchers = new Set<(commit: Commit) => void>();

  constructor(store: Store) {
    store.onCommit((commit) => {
      for (const watcher of this.#watchers) watcher(commit);
    });
  }

  /**
   * Reads again after each relevant commit, until a page is worth returning or the time is up. After a wait, `read` is
   * given a size. If there is more than that, it may give less or nothing: a reader that is alive asks again at once.
   */
  async until<Page>(
    read: (maxBytes?: number) => Promise<{ page: Page; ready: boolean }>,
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
      for (let maxBytes: number | undefined; ; maxBytes = BYTES_AFTER_WAIT) {
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const { page, ready } = await read(maxBytes);
        if (ready || expired || signal.aborted) return page;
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
