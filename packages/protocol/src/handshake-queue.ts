/** Much longer than a turn of the event loop, and much shorter than a heartbeat. */
const SLICE_MS = 5;

/**
 * Spreads the key exchanges of a fleet that arrives at once. Between slices the master greets newcomers, finishes the
 * sign-ins that it has begun and hears heartbeats, so that nobody gives up on work that has been paid for.
 */
export class HandshakeQueue {
  readonly #waiting = new Set<() => void>();
  #isScheduled = false;

  constructor(private readonly clock: { steady(): number }) {}

  add(handshake: () => void): void {
    this.#waiting.add(handshake);
    this.#schedule();
  }

  remove(handshake: () => void): void {
    this.#waiting.delete(handshake);
  }

  #schedule(): void {
    if (this.#isScheduled || this.#waiting.size === 0) return;
    this.#isScheduled = true;
    setImmediate(() => this.#runSlice());
  }

  #runSlice(): void {
    const endsAt = this.clock.steady() + SLICE_MS;
    for (const handshake of this.#waiting) {
      this.#waiting.delete(handshake);
      handshake();
      if (this.clock.steady() >= endsAt) break;
    }
    this.#isScheduled = false;
    this.#schedule();
  }
}
