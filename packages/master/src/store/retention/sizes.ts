import { type EventSummary, type JobSummary, jobsAfter, LAST_JID, type PrunedTables, ROWS_PER_STEP } from './tables.ts';

// A store of gigabytes cannot be measured each minute. These sums are kept in memory instead, and each row is read about
// once: when the store first passes its cap, or when the row is new. The generators yield between steps.

/** The jobs after the span before, up to `end`. */
interface Span {
  readonly end: string;
  readonly bytes: number;
  readonly neededBytes: number;
  isStale: boolean;
}

/** The size of the jobs that are not running, as sums over spans of ids. A span is measured again when it has changed. */
export class JobSizes {
  readonly #spans: Span[] = [{ end: LAST_JID, bytes: 0, neededBytes: 0, isStale: true }];

  constructor(private readonly tables: PrunedTables) {}

  get bytes(): number {
    return this.#spans.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  get neededBytes(): number {
    return this.#spans.reduce((sum, { neededBytes }) => sum + neededBytes, 0);
  }

  noteChange(jid: string): void {
    let [low, high] = [0, this.#spans.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#spans[middle] as Span).end < jid) low = middle + 1;
      else high = middle;
    }
    (this.#spans[low] as Span).isStale = true;
  }

  async *update(isNeeded: (job: JobSummary) => boolean): AsyncGenerator<undefined> {
    const spans = this.#spans;
    // New jobs arrive in the last span, and no commit names them.
    this.noteChange(LAST_JID);
    for (let index = 0; index < spans.length; index++) {
      const span = spans[index] as Span;
      if (!span.isStale) continue;
      span.isStale = false;
      const { jobs, end } = await jobsAfter(this.tables, spans[index - 1]?.end ?? '', span.end).catch((error) => {
        span.isStale = true;
        throw error;
      });
      const ended = jobs.filter(({ open }) => open === 0);
      const measured = { end, bytes: bytesOf(ended), neededBytes: bytesOf(ended.filter(isNeeded)) };
      const next = spans[index + 1];
      if (jobs.length === 0 && next) {
        next.isStale ||= span.isStale;
        spans.splice(index--, 1);
      } else {
        spans[index] = { ...measured, isStale: span.isStale };
        if (end !== span.end) spans.splice(index + 1, 0, { end: span.end, bytes: 0, neededBytes: 0, isStale: true });
      }
      yield;
    }
  }
}

/** The size of the events up to a number. Events never change, and go only from the front. */
export class EventSizes {
  bytes = 0;
  #countedTo = 0;

  constructor(private readonly tables: PrunedTables) {}

  async *countTo(last: number): AsyncGenerator<undefined> {
    const { rows, rowBytes } = this.tables;
    if (last < this.#countedTo) this.forget();
    for (;;) {
      const [step] = await rows<{ seq: number | null; bytes: number; count: number }>(
        `SELECT max(seq) AS seq, coalesce(sum(bytes), 0) AS bytes, count(*) AS count FROM (
           SELECT seq, ${rowBytes('data')} AS bytes FROM events WHERE seq > ? AND seq <= ?
           ORDER BY seq LIMIT ${ROWS_PER_STEP}) AS next`,
        ...[this.#countedTo, last],
      );
      this.bytes += step?.bytes ?? 0;
      this.#countedTo = step?.seq ?? this.#countedTo;
      if (step?.count !== ROWS_PER_STEP) return;
      yield;
    }
  }

  noteRemoval(events: readonly EventSummary[]): void {
    this.bytes -= bytesOf(events.filter(({ seq }) => seq <= this.#countedTo));
  }

  forget(): void {
    [this.bytes, this.#countedTo] = [0, 0];
  }
}

export function bytesOf(rows: readonly { readonly bytes: number }[]): number {
  return rows.reduce((sum, { bytes }) => sum + bytes, 0);
}
