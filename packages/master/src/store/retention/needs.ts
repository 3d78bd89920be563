import type { Rows } from '../sql-store.ts';
import type { Write } from '../store.ts';

const READERS_MARK = 'readers';
export const ALL_EVENTS = Number.MAX_SAFE_INTEGER;

/** What someone still has to get from the store. */
export interface Needs {
  /** The number of the last event that the reactor has dealt with. */
  readonly reactedTo: number;
  /** The jobs whose results a caller is reading, at any master. */
  readonly beingRead: ReadonlySet<string>;
}

/** The note lapses at `until`, since the master that wrote it may die. */
export function readersMark(memberId: number, until: number, jids: readonly string[]): Write {
  const value = jids.length > 0 ? [until, ...jids].join(' ') : undefined;
  return { op: 'mark', name: `${READERS_MARK} ${memberId}`, value };
}

export async function readNeeds(rows: Rows, now: number): Promise<Needs> {
  const [reactor] = await rows<{ value: string }>(`SELECT value FROM meta WHERE name = 'mark:reactor'`);
  const readers = await rows<{ value: string }>(
    `SELECT value FROM meta WHERE name > 'mark:${READERS_MARK} ' AND name < 'mark:${READERS_MARK}!'`,
  );
  const jids = readers.flatMap(({ value }) => {
    const [until, ...read] = value.split(' ');
    return Number(until) > now ? read : [];
  });
  // The mark begins with a cursor, or with `oldest`. There is none without reactor rules.
  const reactedTo = reactor ? Number(/^\S+-(\d+)(?: |$)/.exec(reactor.value)?.[1] ?? 0) : ALL_EVENTS;
  return { reactedTo, beingRead: new Set(jids) };
}
