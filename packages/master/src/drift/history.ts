import { DRIFT_STATUSES } from '@muster/protocol';
import type { Store } from '../store/store.ts';
import { timeOf } from './record.ts';
import { type Counts, perStatus } from './standings.ts';

const MARK = 'drift history';
const VERSION = 1;
const HOUR_MS = 3_600_000;
const KEPT = { days: 90, finePoints: 500 };

/** A time, and then the count of each of `DRIFT_STATUSES`. */
type Point = [at: number, ...counts: number[]];

/** Keeps the latest points, and of the older ones the last of each hour. */
function thinned(points: readonly Point[], now: number): Point[] {
  const hourOf = ([at]: Point): number => Math.floor(at / HOUR_MS);
  return points.filter((point, index) => {
    const next = points[index + 1];
    if (!next) return true;
    // A point holds until the next one.
    if (next[0] < now - KEPT.days * 24 * HOUR_MS) return false;
    return index >= points.length - KEPT.finePoints || hourOf(point) !== hourOf(next);
  });
}

/** The fleet's counts over time, in one mark that only the leader writes. */
export class DriftHistory {
  constructor(private readonly store: Pick<Store, 'mark' | 'write'>) {}

  async read(): Promise<({ time: string } & Counts)[]> {
    return (await this.#points()).map(([at, ...counts]) => ({
      time: timeOf(at),
      ...perStatus((status) => counts[DRIFT_STATUSES.indexOf(status)] ?? 0),
    }));
  }

  /** Adds a point if the counts have changed. The history begins with the first record. */
  async note(counts: Counts, now: number): Promise<void> {
    const points = await this.#points();
    const numbers = DRIFT_STATUSES.map((status) => counts[status]);
    const last = points.at(-1)?.slice(1);
    if (last ? last.join() === numbers.join() : counts.compliant + counts.drifted + counts.failed === 0) return;
    const value = JSON.stringify({
      version: VERSION,
      points: thinned([...points, [Math.floor(now), ...numbers]], now),
    });
    await this.store.write([{ op: 'mark', name: MARK, value }]);
  }

  async #points(): Promise<Point[]> {
    const stored: { version?: number; points?: Point[] } = JSON.parse((await this.store.mark(MARK)) ?? '{}');
    return (stored.version === VERSION && stored.points) || [];
  }
}
