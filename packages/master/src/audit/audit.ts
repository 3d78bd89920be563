// The audit trail says who did what, and is kept long after the jobs have gone. The entry of a job or a key change is
// written in the transaction of the thing itself, by the part that stores it. This part takes what changes nothing in
// the store: logins and refusals. Anybody can cause a refusal, so only so many a minute are kept, and the rest counted.
import type { AuditNote } from '@muster/protocol';
import type { Clock } from '../clock.ts';
import type { Store } from '../store/store.ts';
import { auditRow, noteRow } from './entries.ts';

const WINDOW_MS = 60_000;
const REFUSALS_PER_WINDOW = { eachOrigin: 60, all: 600 };
/** The refusals of any further origins are counted together. */
const COUNTED_ORIGINS = 100;
const OTHER_ORIGINS = 'several';

export class Audit {
  #window = { endsAt: 0, kept: 0, keptOf: new Map<string, number>(), skippedOf: new Map<string, number>() };

  constructor(
    private readonly store: Pick<Store, 'record'>,
    private readonly clock: Pick<Clock, 'steady'>,
  ) {}

  record(note: AuditNote): void {
    if (note.kind !== 'refusal' || this.#hasRoomFor(note.origin))
      this.store.record([{ op: 'audit', ...noteRow(note) }]);
  }

  tick(): void {
    if (this.#window.kept > 0 && this.clock.steady() >= this.#window.endsAt) this.flush();
  }

  /** Ends the minute, with an entry for each origin whose refusals were only counted. */
  flush(): void {
    for (const [origin, count] of this.#window.skippedOf) {
      const fields = { reason: 'Further refusals within a minute, which were only counted', count };
      this.store.record([{ op: 'audit', ...auditRow('refusal', { user: '', origin }, fields) }]);
    }
    this.#window = { endsAt: 0, kept: 0, keptOf: new Map(), skippedOf: new Map() };
  }

  #hasRoomFor(origin: string): boolean {
    this.tick();
    const window = this.#window;
    const { keptOf, skippedOf } = window;
    const kept = keptOf.get(origin) ?? 0;
    if (kept < REFUSALS_PER_WINDOW.eachOrigin && window.kept < REFUSALS_PER_WINDOW.all) {
      if (window.kept++ === 0) window.endsAt = this.clock.steady() + WINDOW_MS;
      keptOf.set(origin, kept + 1);
      return true;
    }
    const counted = skippedOf.has(origin) || skippedOf.size < COUNTED_ORIGINS ? origin : OTHER_ORIGINS;
    skippedOf.set(counted, (skippedOf.get(counted) ?? 0) + 1);
    return false;
  }
}
