import { MusterError } from '@muster/values';
import type { Clock } from '../clock.ts';

export interface Rate {
  readonly perSecond: number;
  readonly burst: number;
  /** Completes "A minion may send 10 ...". */
  readonly what: string;
}

const EVENTS: Rate = { perSecond: 1000, burst: 10_000, what: 'events or reports' };
/** A larger message counts as several. */
const BYTES_PER_EVENT = 8 * 1024;

/** Keeps one minion from filling the store, and so from pushing the others' jobs and events out of it. */
export class RateLimit {
  /** For each minion, when all that it has sent would have been sent at the steady rate. */
  readonly #paidUntil = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    private readonly rate = EVENTS,
  ) {}

  /** A minion that is within its burst may overdraw it once, so that no size is refused for ever. */
  charge(id: string, bytes: number): void {
    const { perSecond, burst, what } = this.rate;
    const now = this.clock.steady();
    const paidUntil = Math.max(now, this.#paidUntil.get(id) ?? 0);
    if (paidUntil - now >= (burst / perSecond) * 1000) {
      throw new MusterError(
        'RATE_LIMITED',
        `A minion may send ${perSecond} ${what} a second, after a burst of ${burst}`,
      );
    }
    this.#paidUntil.set(id, paidUntil + (Math.ceil(bytes / BYTES_PER_EVENT) / perSecond) * 1000);
  }
}
