import { MusterError } from '@muster/values';
import type { Clock } from '../clock.ts';

const EVENTS_PER_SECOND = 1000;
const BURST = 10_000;
/** A larger message counts as several. */
const BYTES_PER_EVENT = 8 * 1024;

/** Keeps one minion from filling the store, and so from pushing the others' jobs and events out of it. */
export class RateLimit {
  /** For each minion, when all that it has sent would have been sent at the steady rate. */
  readonly #paidUntil = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  /** A minion that is within its burst may overdraw it once, so that no size is refused for ever. */
  charge(id: string, bytes: number): void {
    const now = this.clock.steady();
    const paidUntil = Math.max(now, this.#paidUntil.get(id) ?? 0);
    if (paidUntil - now >= (BURST / EVENTS_PER_SECOND) * 1000) {
      throw new MusterError(
        'RATE_LIMITED',
        `A minion may send ${EVENTS_PER_SECOND} events or reports a second, after a burst of ${BURST}`,
      );
    }
    this.#paidUntil.set(id, paidUntil + (Math.ceil(bytes / BYTES_PER_EVENT) / EVENTS_PER_SECOND) * 1000);
  }
}
