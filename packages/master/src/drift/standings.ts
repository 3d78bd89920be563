import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { DRIFT_STATUSES, type DriftStatus } from '@muster/protocol';
import { compareText } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { DriftRow, Store } from '../store/store.ts';
import { decodeHead, type Head, reasonOf, sinceOf, statusAt } from './record.ts';

const PAGE = { rows: 256, bytes: 2 * 1024 * 1024 };

export interface ReadingParts {
  readonly store: Pick<Store, 'drift'>;
  readonly clock: Pick<Clock, 'wall'>;
  readonly maxAgeMs: number;
}

/** The minions of a report. */
export interface Selection {
  readonly minions: readonly string[];
  /** Ids whose records do not count, each with the reason. They need not be among `minions`. */
  readonly unknown?: ReadonlyMap<string, string>;
}

/** Where one minion stands. */
export interface Standing {
  readonly id: string;
  readonly status: DriftStatus;
  readonly since?: number;
  readonly reason: string | undefined;
  readonly head: Head | undefined;
}

type Contents = 'marks' | 'states';
type DriftRecord<Column extends Contents> = Pick<DriftRow, Column> & { readonly head: Head };

export type Counts = Record<DriftStatus, number>;

/** Reads records in order, a page at a time, and lets the event loop run after each page. `bytesOf` says what a record adds to one. */
export async function* recordsOf<Column extends Contents>(
  { store }: Pick<ReadingParts, 'store'>,
  ids: readonly string[],
  columns: readonly Column[],
  bytesOf: (id: string) => number = () => 0,
): AsyncGenerator<Map<string, DriftRecord<Column>>> {
  for (let next = 0; next < ids.length; await yieldToLoop()) {
    const page: string[] = [];
    for (let bytes = 0; next < ids.length && page.length < PAGE.rows && bytes < PAGE.bytes; next++) {
      page.push(ids[next] as string);
      bytes += bytesOf(ids[next] as string);
    }
    const rows = await store.drift.read<Column | 'head'>(page, ['head', ...columns]);
    const byId = new Map(rows.map((row) => [row.id, row]));
    const records = new Map<string, DriftRecord<Column>>();
    for (const id of page) {
      const row = byId.get(id);
      const head = row && decodeHead(row.head);
      if (head) records.set(id, { ...row, head });
    }
    yield records;
  }
}

export function standingOf(
  { clock, maxAgeMs }: ReadingParts,
  { unknown }: Selection,
  id: string,
  head: Head | undefined,
): Standing {
  const reason = unknown?.get(id);
  if (reason !== undefined || !head)
    return { id, status: 'unknown', reason: reason ?? 'It has never been checked.', head };
  const status = statusAt(head, clock.wall(), maxAgeMs);
  return { id, status, since: sinceOf(head, status, maxAgeMs), reason: reasonOf(head, status), head };
}

export function idsOf({ minions, unknown }: Selection): string[] {
  return [...new Set([...minions, ...(unknown?.keys() ?? [])])].sort(compareText);
}

/** In the order of their ids. */
export async function standingsOf(parts: ReadingParts, selection: Selection): Promise<Standing[]> {
  const heads = new Map<string, Head>();
  for await (const page of recordsOf(parts, selection.minions, []))
    for (const [id, { head }] of page) heads.set(id, head);
  return idsOf(selection).map((id) => standingOf(parts, selection, id, heads.get(id)));
}

export function perStatus<T>(valueFor: (status: DriftStatus) => T): Record<DriftStatus, T> {
  return Object.fromEntries(DRIFT_STATUSES.map((status) => [status, valueFor(status)])) as Record<DriftStatus, T>;
}

export function countsOf(standings: readonly Standing[]): Counts {
  return perStatus((status) => standings.filter((each) => each.status === status).length);
}
