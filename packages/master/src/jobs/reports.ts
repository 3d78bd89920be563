import { reportsMark } from '../store/sql-store.ts';
import type { Store, Write } from '../store/store.ts';
import { Turns } from '../store/turns.ts';

/** About twice what a minion has on its way at once. It sends those again before any other. */
const REMEMBERED = 32;

interface Batch {
  /** By the minion's own id for the job. */
  readonly reports: Map<string, readonly Write[]>;
  readonly stored: Promise<void>;
}

/**
 * Stores each job that a minion started itself once. A minion that has missed the answer reports again, perhaps after the
 * job has expired, so its latest ids are kept apart from the jobs.
 */
export class Reports {
  readonly #turns = new Turns();
  /** By minion, those that have come while its last ones were being written. */
  readonly #gathering = new Map<string, Batch>();

  constructor(private readonly store: Pick<Store, 'mark' | 'write'>) {}

  writeOnce(id: string, ownJid: string, writes: readonly Write[]): Promise<void> {
    const batch = this.#gathering.get(id) ?? this.#gather(id);
    if (!batch.reports.has(ownJid)) batch.reports.set(ownJid, writes);
    return batch.stored;
  }

  #gather(id: string): Batch {
    const reports: Batch['reports'] = new Map();
    const name = reportsMark(id);
    const stored = this.#turns.take(id, async () => {
      const mark = await this.store.mark(name).finally(() => this.#gathering.delete(id));
      const known = mark?.split(' ') ?? [];
      const fresh = [...reports].flatMap(([ownJid, writes]) => (known.includes(ownJid) ? [] : writes));
      const latest = [...known.filter((ownJid) => !reports.has(ownJid)), ...reports.keys()].slice(-REMEMBERED);
      await this.store.write([...fresh, { op: 'mark', name, value: latest.join(' ') }]);
    });
    const batch = { reports, stored };
    this.#gathering.set(id, batch);
    return batch;
  }
}
