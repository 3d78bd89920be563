/**
 * Long work on the main thread, such as matching a large fleet, is done in turns. Once a slice of time has gone to
 * turns, the event loop comes first, so heartbeats and returns wait for a slice at most.
 */
import { FairQueue } from './fair-queue.ts';

const SLICE_MS = 10;
/** A party may work this long before it has to rest, so that one with little to do never waits. */
const CREDIT_MS = 50;
/** A party rests as long as it worked, or this many times as long after a turn that overran. */
const REST_AFTER_OVERRUN = 9;
const OVERRUN_MS = 5 * SLICE_MS;

/** Runs one piece of work when its turn comes. Work that can stop does so once `isOver`. */
export type TakeTurn = <T>(work: (isOver: () => boolean) => T | Promise<T>) => Promise<T>;

export class TimeShare {
  readonly #queue = new FairQueue<() => void>();
  readonly #restsUntil = new Map<string, number>();
  #spentMs = 0;
  #nextSlice: NodeJS.Immediate | undefined;
  #wakeUp: NodeJS.Timeout | undefined;

  /** With `makesRest`, no party gets more than half of the time, however much it asks for. */
  constructor(private readonly makesRest: boolean) {}

  turnsFor(party: string): TakeTurn {
    return (work) =>
      new Promise((resolve, reject) => {
        this.#queue.push(party, () => {
          const startedAt = performance.now();
          try {
            resolve(work(() => performance.now() - startedAt >= SLICE_MS));
          } catch (error) {
            reject(error);
          }
          this.#charge(party, startedAt, performance.now() - startedAt);
        });
        this.#giveTurns();
      });
  }

  #charge(party: string, startedAt: number, tookMs: number): void {
    this.#spentMs += tookMs;
    if (!this.makesRest) return;
    const restMs = tookMs * (tookMs > OVERRUN_MS ? REST_AFTER_OVERRUN : 1);
    this.#restsUntil.set(party, Math.max(startedAt, this.#restsUntil.get(party) ?? 0) + tookMs + restMs);
  }

  #giveTurns(): void {
    const isRested = (party: string): boolean => (this.#restsUntil.get(party) ?? 0) - performance.now() < CREDIT_MS;
    while (this.#spentMs < SLICE_MS) {
      const turn = this.#queue.shift(isRested);
      if (!turn) break;
      turn();
    }
    if (this.#spentMs > 0) {
      this.#nextSlice ??= setImmediate(() => {
        [this.#nextSlice, this.#spentMs] = [undefined, 0];
        this.#giveTurns();
      });
    } else if (!this.#queue.isEmpty) {
      this.#wakeUp ??= setTimeout(() => {
        this.#wakeUp = undefined;
        this.#giveTurns();
      }, SLICE_MS).unref();
    }
  }
}
