import { type Logger, LossLog } from '@muster/config';
import { BACKOFF, formatStamp, retryDelay, tags } from '@muster/protocol';
import { dict, MusterError, messageOf } from '@muster/values';
import { BACKLOG_LIMITS, Backlog, type Entry } from './backlog.ts';
import type { SharedWrite } from './postgres/writes.ts';

/** Commits lists of writes together. Gives those that it left out, because another master was first. */
export type Committer<Write> = (lists: (readonly Write[])[]) => Promise<ReadonlySet<readonly Write[]> | undefined>;

/** A batch this large means that a fleet is answering, and that waiting will gather more. */
const BUSY_BATCH = 32;
const MAX_GATHER_MS = 50;
/** This many commits in a row that nobody waited for, each soon after the last, mean that a fleet is signing in. */
const STREAM_COMMITS = 16;

/** Gathers the writes of one turn of the event loop into one transaction, since the sync is what costs. */
export class GroupCommit<Write extends SharedWrite> {
  readonly #losses: LossLog<'events' | 'others'>;
  #backlog = new Backlog<Write>();
  /** How many lists have been dropped since the bus was last told. */
  #dropped = 0;
  #cancel: (() => void) | undefined;
  #flushing: Promise<void> | undefined;
  #failures = 0;
  #gatherUntil = 0;
  #stream = { commits: 0, lastAt: 0 };
  /** Until then, a stream of records is left to gather. A write that someone waits for ends that. */
  #restUntil = 0;
  #closed = false;

  constructor(
    private readonly commit: Committer<Write>,
    private readonly log: Logger,
    private readonly limits = BACKLOG_LIMITS,
  ) {
    this.#losses = new LossLog((count) =>
      log.error(
        `Too much waits for the store: ${count('events')} events and ${count('others')} other records were dropped`,
      ),
    );
  }

  get waiting(): number {
    return this.#backlog.entries.size;
  }

  write(writes: readonly Write[]): Promise<void> {
    if (this.#closed) return Promise.reject(new MusterError('STORE_UNAVAILABLE', 'The master is stopping'));
    return new Promise((resolve, reject) => {
      this.#backlog.add({ writes, waiter: { resolve, reject } });
      // Someone waits, so a pause between retries or records is cut short.
      if (this.#failures > 0 || this.#restUntil > 0) this.#unschedule();
      this.#restUntil = 0;
      this.#schedule();
    });
  }

  record(writes: readonly Write[]): void {
    if (this.#closed) return;
    const isEvents = writes.every(({ op }) => op === 'event');
    if (this.#backlog.record(writes, isEvents && this.#failures > 0 ? this.limits.eventBytes : this.limits.bytes)) {
      this.#schedule();
    } else {
      this.#dropped++;
      this.#losses.add({ [isEvents ? 'events' : 'others']: 1 });
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#unschedule();
    await this.#flushing;
    await this.#flush();
    this.#losses.flush();
    if (this.waiting > 0) this.log.error(`The master stops with ${this.waiting} records that it could not store`);
  }

  #schedule(delayMs = Math.max(this.#gatherUntil, this.#restUntil) - performance.now()): void {
    if (this.#cancel || this.#flushing || this.#closed || this.waiting === 0) return;
    const start = (): void => {
      this.#cancel = undefined;
      this.#flushing = this.#flush().then(() => {
        this.#flushing = undefined;
        const isRetry = this.#failures > 0 && ![...this.#backlog.entries].some(({ waiter }) => waiter);
        this.#schedule(isRetry ? retryDelay(BACKOFF.storage, this.#failures - 1) : undefined);
      });
    };
    if (delayMs >= 1) {
      const timer = setTimeout(start, delayMs);
      this.#cancel = () => clearTimeout(timer);
    } else {
      const immediate = setImmediate(start);
      this.#cancel = () => clearImmediate(immediate);
    }
  }

  #unschedule(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  async #flush(): Promise<void> {
    const entries = [...this.#backlog.entries];
    this.#backlog = new Backlog();
    const startedAt = performance.now();
    const lists = entries.map(({ writes }) => writes).filter((writes) => writes.length > 0);
    let conflicts: ReadonlySet<readonly Write[]> | undefined;
    try {
      if (lists.length > 0) conflicts = await this.commit(lists);
    } catch (cause) {
      this.#fail(entries, cause);
      return;
    }
    if (this.#failures > 0) this.log.warn('The store takes writes again');
    this.#failures = 0;
    this.#announceDropped();
    const now = performance.now();
    if (entries.length >= BUSY_BATCH) this.#gatherUntil = now + Math.min(MAX_GATHER_MS, 2 * (now - startedAt));
    this.#noteStream(entries, startedAt, now);
    for (const { writes, waiter } of entries) {
      if (conflicts?.has(writes))
        waiter?.reject(new MusterError('STORE_CONFLICT', 'Another master has just changed this'));
      else waiter?.resolve();
    }
  }

  #noteStream(entries: readonly Entry<Write>[], startedAt: number, now: number): void {
    const isAwaited = [...entries, ...this.#backlog.entries].some(({ waiter }) => waiter);
    const isSoon = startedAt - this.#stream.lastAt < 2 * MAX_GATHER_MS;
    this.#stream = { commits: isSoon && !isAwaited ? this.#stream.commits + 1 : 0, lastAt: now };
    this.#restUntil = this.#stream.commits >= STREAM_COMMITS ? now + MAX_GATHER_MS : 0;
  }

  #announceDropped(): void {
    if (this.#dropped === 0) return;
    const data = dict({ count: this.#dropped, _stamp: formatStamp(Date.now() * 1000) });
    this.#backlog.add({ writes: [{ op: 'event', tag: tags.eventsDropped, data } as Write] });
    this.#dropped = 0;
  }

  #fail(entries: Entry<Write>[], cause: unknown): void {
    const error = new MusterError('STORE_UNAVAILABLE', `The master cannot write its store: ${messageOf(cause)}`, {
      cause,
    });
    if (this.#failures++ === 0 && !this.#closed) this.log.error(error.message);
    const kept = [...entries.filter(({ waiter }) => !waiter), ...this.#backlog.entries];
    this.#backlog = new Backlog();
    for (const entry of kept) this.#backlog.add(entry);
    for (const { waiter } of entries) waiter?.reject(error);
  }
}
