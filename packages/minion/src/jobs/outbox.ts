import type { Logger } from '@muster/config';
import { BACKOFF, type JobReturn, retryDelay } from '@muster/protocol';
import { codeOf, messageOf } from '@muster/values';

const MAX_IN_FLIGHT = 16;

export interface OutboxParts {
  readonly log: Logger;
  isConnected(): boolean;
  /** Resolves once the master has stored the return. */
  send(jobReturn: JobReturn): Promise<unknown>;
  onStored(jid: string): void;
}

/** Sends each return until the master has stored it. */
export class Outbox {
  /** A journalled return is read only when its turn comes, so a long outage costs no memory. */
  readonly #waiting = new Map<string, () => JobReturn>();
  #inFlight = 0;
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(private readonly parts: OutboxParts) {}

  add(jid: string, read: () => JobReturn): void {
    this.#waiting.set(jid, read);
    if (!this.#retry) this.flush();
  }

  flush(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    for (const [jid, read] of this.#waiting) {
      if (this.#inFlight >= MAX_IN_FLIGHT || !this.parts.isConnected()) return;
      this.#waiting.delete(jid);
      void this.#deliver(jid, read);
    }
  }

  async #deliver(jid: string, read: () => JobReturn): Promise<void> {
    const { send, onStored, log } = this.parts;
    this.#inFlight++;
    try {
      // Never synchronous, so that a failure does not put the return back under the loop that took it out.
      await Promise.resolve().then(() => send(read()));
      this.#failures = 0;
      onStored(jid);
    } catch (error) {
      this.#waiting.set(jid, read);
      if (codeOf(error) !== 'SESSION_ENDED' && this.#failures === 0) {
        log.warn({ jid }, `The return is kept for another try: ${messageOf(error)}`);
      }
      this.#retry ??= setTimeout(() => this.flush(), retryDelay(BACKOFF.storage, this.#failures++)).unref();
    }
    this.#inFlight--;
    if (!this.#retry) this.flush();
  }
}
