import type { Rows } from '../sql-store.ts';
import type { Store, Write } from '../store.ts';

const READERS_MARK = 'readers';
const EVENT_RETURN_MARK = 'event_return';
export const ALL_EVENTS = Number.MAX_SAFE_INTEGER;

/** What someone still has to get from the store. */
export interface Needs {
  /** The number of the last event that the reactor and every returner of `event_return` have dealt with. */
  readonly reactedTo: number;
  /** The jobs whose results a caller is reading, at any master, and those of plans and rollouts that are not over. */
  readonly beingRead: ReadonlySet<string>;
}

/** The note lapses at `until`, since the master that wrote it may die. */
export function readersMark(memberId: number, until: number, jids: readonly string[]): Write {
  const value = jids.length > 0 ? [until, ...jids].join(' ') : undefined;
  return { op: 'mark', name: `${READERS_MARK} ${memberId}`, value };
}

/** Has a job count as being read until then. */
export function keepingMark(purpose: 'plan' | 'rollout', jid: string, until: number): Write {
  return { op: 'mark', name: `${READERS_MARK} ${purpose} ${jid}`, value: `${until} ${jid}` };
}

async function readersMarks(rows: Rows): Promise<{ name: string; value: string; until: number; jids: string[] }[]> {
  const marks = await rows<{ name: string; value: string }>(
    `SELECT name, value FROM meta WHERE name > 'mark:${READERS_MARK} ' AND name < 'mark:${READERS_MARK}!'`,
  );
  return marks.map(({ name, value }) => {
    const [until, ...jids] = value.split(' ');
    return { name, value, until: Number(until), jids };
  });
}

export async function removeLapsedReaders(rows: Rows, now: number): Promise<void> {
  for (const { name, value, until } of await readersMarks(rows))
    if (until <= now) await rows('DELETE FROM meta WHERE name = ? AND value = ?', name, value);
}

/** `positions` holds the cursor of each returner. */
export function eventReturnMark(positions: ReadonlyMap<string, string>): Write {
  return {
    op: 'mark',
    name: EVENT_RETURN_MARK,
    value: positions.size > 0 ? JSON.stringify([...positions]) : undefined,
  };
}

const positionsIn = (mark: string | undefined): Map<string, string> => new Map(JSON.parse(mark ?? '[]'));

export async function readEventReturnMark(store: Pick<Store, 'mark'>): Promise<Map<string, string>> {
  return positionsIn(await store.mark(EVENT_RETURN_MARK));
}

export async function readNeeds(rows: Rows, now: number): Promise<Needs> {
  const [reactor] = await rows<{ value: string }>(`SELECT value FROM meta WHERE name = 'mark:reactor'`);
  const jids = (await readersMarks(rows)).flatMap(({ until, jids: read }) => (until > now ? read : []));
  const [returners] = await rows<{ value: string }>(`SELECT value FROM meta WHERE name = 'mark:${EVENT_RETURN_MARK}'`);
  // Each begins with a cursor, or with `oldest`. There are none without reactor rules and returners.
  const positions = [...(reactor ? [reactor.value] : []), ...positionsIn(returners?.value).values()];
  const reactedTo = Math.min(ALL_EVENTS, ...positions.map((each) => Number(/^\S+-(\d+)(?: |$)/.exec(each)?.[1] ?? 0)));
  return { reactedTo, beingRead: new Set(jids) };
}
