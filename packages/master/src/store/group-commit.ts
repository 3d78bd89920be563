import type { Logger } from '@muster/config';
import { BACKOFF, retryDelay } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';

interface Entry<Write> {
  readonly writes: readonly Write[];
  /** Absent when nobody waits, and the writes are tried again instead. */
  readonly waiter?: { resolve(): void; reject(error: Error): void };
}

/** Commits lists of writes together. Gives those that it left out, because another master was first. */
export type Committer<Write> = (lists: (readonly Write[])[]) => Promise<ReadonlySet<readonly Write[]> | undefined>;

/** A batch this large means that a fleet is answering, and that waiting will gather more. */
const BUSY_BATCH = 32;
const MAX_GATHER_MS = 50;
/** While the disk refuses, lone events past this many are dropped. Presence and outcomes never are. */
const MAX_KEPT_ENTRIES = 100_000;

/** Gathers the writes of one turn of the event loop into one transaction, since the sync is what costs. */
export class GroupCommit<Write extends { op: string }> {
  #entries: Entry<Write>[] = [];
  #cancel: (() => void) | undefined;
  #flushing: Promise<void> | undefined;
  #failures = 0;
  #gatherUntil = 0;
  #closed = false;

  constructor(
    private readonly commit: Committer<Write>,
    private readonly log: Logger,
  ) {}

  get waiting(): number {
    return this.#entries.length;
  }

  write(writes: readonly Write[]): Promise<void> {
    if (this.#closed) return Promise.reject(new MusterError('STORE_UNAVAILABLE', 'The master is stopping'));
    return new Promise((resolve, reject) => {
      this.#entries.push({ writes, waiter: { resolve, reject } });
      // Someone waits, so a pause between retries is cut short.
      if (this.#failures > 0) this.#unschedule();
      this.#schedule();
    });
  }

  record(writes: readonly Write[]): void {
    const isSpare = this.#entries.length >= MAX_KEPT_ENTRIES && writes.every(({ op }) => op === 'event');
    if (this.#closed || isSpare) return;
    this.#entries.push({ writes });
    this.#schedule();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#unschedule();
    await this.#flushing;
    await this.#flush();
  }

  #schedule(delayMs = this.#gatherUntil - performance.now()): void {
    if (this.#cancel || this.#flushing || this.#closed || this.#entries.length === 0) return;
    const start = (): void => {
      this.#cancel = undefined;
      this.#flushing = this.#flush().then(() => {
        this.#flushing = undefined;
        const isRetry = this.#failures > 0 && !this.#entries.some(({ waiter }) => waiter);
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
    const entries = this.#entries;
    this.#entries = [];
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
    const now = performance.now();
    if (entries.length >= BUSY_BATCH) this.#gatherUntil = now + Math.min(MAX_GATHER_MS, 2 * (now - startedAt));
    for (const { writes, waiter } of entries) {
      if (conflicts?.has(writes))
        waiter?.reject(new MusterError('STORE_CONFLICT', 'Another master has just changed this'));
      else waiter?.resolve();
    }
  }

  #fail(entries: Entry<Write>[], cause: unknown): void {
    const error = new MusterError('STORE_UNAVAILABLE', `The master cannot write its store: ${messageOf(cause)}`, {
      cause,
    });
    if (this.#failures++ === 0 && !this.#closed) this.log.error(error.message);
    this.#entries = [...entries.filter(({ waiter }) => !waiter), ...this.#entries];
    for (const { waiter } of entries) waiter?.reject(error);
  }
}
