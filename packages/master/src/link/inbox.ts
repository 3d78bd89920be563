import type { Clock } from '../clock.ts';

/** Timers and heartbeats get a turn after this many readers, or this long. */
const TURN = { readers: 64, ms: 10 };

export interface Reader {
  read(): void;
}

/** The connections on which something has arrived. They are read in that order, a few in each turn of the event loop. */
export class Inbox {
  /** Oldest first, each with the time since which it has waited. */
  readonly #waiting = new Map<Reader, number>();
  #isScheduled = false;

  constructor(private readonly clock: Pick<Clock, 'steady'>) {}

  /** How far the master is behind with what has arrived. */
  get lagMs(): number {
    for (const since of this.#waiting.values()) return this.clock.steady() - since;
    return 0;
  }

  add(reader: Reader): void {
    if (!this.#waiting.has(reader)) this.#waiting.set(reader, this.clock.steady());
    this.#schedule();
  }

  #schedule(): void {
    if (this.#isScheduled || this.#waiting.size === 0) return;
    this.#isScheduled = true;
    setImmediate(() => this.#takeTurn());
  }

  #takeTurn(): void {
    const endsAt = this.clock.steady() + TURN.ms;
    let count = 0;
    for (const reader of this.#waiting.keys()) {
      this.#waiting.delete(reader);
      reader.read();
      if (++count >= TURN.readers || this.clock.steady() >= endsAt) break;
    }
    this.#isScheduled = false;
    this.#schedule();
  }
}
