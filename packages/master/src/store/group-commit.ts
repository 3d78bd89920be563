import type { Logger } from '@muster/config';
import { BACKOFF, retryDelay } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import type { Write } from './store.ts';

interface Entry {
  readonly writes: readonly Write[];
  /** Absent when nobody waits, and the writes are tried again instead. */
  readonly waiter?: { resolve(): void; reject(error: Error): void };
}

/** A batch this large means that a fleet is answering, and that waiting will gather more. */
const BUSY_BATCH = 32;
const MAX_GATHER_MS = 50;
/** While the disk refuses, lone events past this many are dropped. Presence and outcomes never are. */
const MAX_KEPT_ENTRIES = 100_000;

/** Gathers the writes of one turn of the event loop into one transaction, since the sync is what costs. */
export class GroupCommit {
  #entries: Entry[] = [];
  #cancel: (() => void) | undefined;
  #failures = 0;
  #gatherUntil = 0;
  #closed = false;

  constructor(
    private readonly commit: (writes: Write[]) => void,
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
      this.#schedule(this.#gatherUntil - performance.now());
    });
  }

  record(writes: readonly Write[]): void {
    const isSpare = this.#entries.length >= MAX_KEPT_ENTRIES && writes.every(({ op }) => op === 'event');
    if (this.#closed || isSpare) return;
    this.#entries.push({ writes });
    this.#schedule(this.#gatherUntil - performance.now());
  }

  close(): void {
    this.#closed = true;
    this.#flush();
  }

  #schedule(delayMs: number): void {
    if (this.#cancel || this.#closed) return;
    if (delayMs >= 1) {
      const timer = setTimeout(() => this.#flush(), delayMs);
      this.#cancel = () => clearTimeout(timer);
    } else {
      const immediate = setImmediate(() => this.#flush());
      this.#cancel = () => clearImmediate(immediate);
    }
  }

  #unschedule(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  #flush(): void {
    this.#unschedule();
    const entries = this.#entries;
    this.#entries = [];
    const startedAt = performance.now();
    try {
      const writes = entries.flatMap((entry) => entry.writes);
      if (writes.length > 0) this.commit(writes);
    } catch (cause) {
      this.#fail(entries, cause);
      return;
    }
    if (this.#failures > 0) this.log.warn('The store takes writes again');
    this.#failures = 0;
    const now = performance.now();
    if (entries.length >= BUSY_BATCH) this.#gatherUntil = now + Math.min(MAX_GATHER_MS, 2 * (now - startedAt));
    for (const { waiter } of entries) waiter?.resolve();
  }

  #fail(entries: Entry[], cause: unknown): void {
    const error = new MusterError('STORE_UNAVAILABLE', `The master cannot write its store: ${messageOf(cause)}`, {
      cause,
    });
    if (this.#failures === 0) this.log.error(error.message);
    this.#entries = entries.filter(({ waiter }) => !waiter);
    for (const { waiter } of entries) waiter?.reject(error);
    const delayMs = retryDelay(BACKOFF.storage, this.#failures++);
    if (this.#entries.length > 0) this.#schedule(delayMs);
  }
}
