import type { Logger } from '@muster/config';
import { BACKOFF, type JobReturn, retryDelay } from '@muster/protocol';
import { codeOf, messageOf } from '@muster/values';

const LARGE_BYTES = 256 * 1024;

export interface OutboxParts {
  readonly log: Logger;
  isConnected(): boolean;
  /** Resolves once the master has stored the return. */
  send(jobReturn: JobReturn): Promise<unknown>;
  onStored(jid: string): void;
}

interface Queue {
  /** A journalled return is read only when its turn comes, so a long outage costs no memory. */
  waiting: Map<string, () => JobReturn>;
  /** How many more may be under way. */
  room: number;
}

/** Sends each return until the master has stored it. Large ones go one at a time, and small ones pass them. */
export class Outbox {
  readonly #small: Queue = { waiting: new Map(), room: 16 };
  readonly #large: Queue = { waiting: new Map(), room: 1 };
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(private readonly parts: OutboxParts) {}

  /** `bytes` is what `read` will bring into memory. */
  add(jid: string, read: () => JobReturn, bytes: number): void {
    (bytes > LARGE_BYTES ? this.#large : this.#small).waiting.set(jid, read);
    if (!this.#retry) this.flush();
  }

  flush(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    for (const queue of [this.#small, this.#large]) {
      for (const [jid, read] of queue.waiting) {
        if (queue.room === 0 || !this.parts.isConnected()) break;
        queue.waiting.delete(jid);
        void this.#deliver(queue, jid, read);
      }
    }
  }

  async #deliver(queue: Queue, jid: string, read: () => JobReturn): Promise<void> {
    const { send, onStored, log } = this.parts;
    queue.room--;
    try {
      // Never synchronous, so that a failure does not put the return back under the loop that took it out.
      await Promise.resolve().then(() => send(read()));
      this.#failures = 0;
      onStored(jid);
    } catch (error) {
      if (codeOf(error) === 'SESSION_ENDED') {
        // It may have been stored already. It goes first, since the master recognises a repeat only among the latest
        // reports.
        queue.waiting = new Map([[jid, read], ...queue.waiting]);
      } else {
        queue.waiting.set(jid, read);
        if (this.#failures === 0) log.warn({ jid }, `The return is kept for another try: ${messageOf(error)}`);
      }
      this.#retry ??= setTimeout(() => this.flush(), retryDelay(BACKOFF.storage, this.#failures++)).unref();
    }
    queue.room++;
    if (!this.#retry) this.flush();
  }
}
