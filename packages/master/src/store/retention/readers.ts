import { pause } from '@muster/protocol';
import type { Clock } from '../../clock.ts';
import type { Store } from '../store.ts';
import { readersMark } from './needs.ts';

/** Two of these are well under the time for which every result is kept. */
const LOOK_MS = 1000;
/** A caller that has not asked for this long has given up, or is frozen. */
const PATIENCE_MS = 10 * 60_000;
const RENEWAL_MS = 60_000;

/** Notes in the store whose results callers are reading, so that the master that prunes spares them. */
export class ResultReaders {
  /** By job and then by connection, when it last asked. */
  readonly #askedAt = new Map<string, Map<AbortSignal, number>>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  /** The caller counts as reading until it is given the last page, or its connection closes. */
  async reading<Page extends { done: boolean }>(jid: string, closed: AbortSignal, read: Promise<Page>): Promise<Page> {
    const readers = this.#askedAt.get(jid) ?? new Map<AbortSignal, number>();
    this.#askedAt.set(jid, readers.set(closed, this.clock.steady()));
    const page = await read.catch((error) => {
      readers.delete(closed);
      throw error;
    });
    if (page.done) readers.delete(closed);
    return page;
  }

  /** Most jobs are read within a second, and cost no write. */
  async keepNoted(signal: AbortSignal): Promise<void> {
    const { store, clock } = this;
    let earlier = new Set<string>();
    let noted = { jids: '', at: 0 };
    for (await pause(LOOK_MS, signal); !signal.aborted; await pause(LOOK_MS, signal)) {
      const now = clock.steady();
      this.#forgetGone(now);
      const jids = [...this.#askedAt.keys()].filter((jid) => earlier.has(jid));
      earlier = new Set(this.#askedAt.keys());
      if (jids.join() === noted.jids && (jids.length === 0 || now - noted.at < RENEWAL_MS)) continue;
      noted = { jids: jids.join(), at: now };
      store.record([readersMark(store.cluster?.memberId ?? 0, clock.wall() + 3 * RENEWAL_MS, jids)]);
    }
  }

  #forgetGone(now: number): void {
    for (const [jid, readers] of this.#askedAt) {
      for (const [closed, at] of readers) if (closed.aborted || now - at > PATIENCE_MS) readers.delete(closed);
      if (readers.size === 0) this.#askedAt.delete(jid);
    }
  }
}
