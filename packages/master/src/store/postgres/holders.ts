import type { Outcome } from '@muster/protocol';
import type { Holder } from '../cluster.ts';
import type { Notice } from '../notices.ts';
import { type Columns, replace } from './bulk.ts';
import type { Query } from './server.ts';

export const HOLDERS: Columns = { minion: 'text', seat: 'bigint', tenure: 'bigint', instance: 'text' };

export interface Claims {
  /** Minions that are signing in here, with the instance of each. */
  readonly signIns: ReadonlyMap<string, string>;
  /** Minions for which a job is held. They need a holder, but any will do. */
  readonly awaited: readonly string[];
  /** Also take the minions of masters that are gone, or those that an earlier master with this member id has left. */
  readonly adopts: 'orphans' | 'inherited' | undefined;
}

type Held = Holder & { readonly minion: string };

/** The SQL condition for a column that holds the id of a member whose work is to be adopted. */
export function isAdopted(column: string, adopts: Claims['adopts'], memberId: number): string {
  return adopts === 'inherited' ? `${column} = ${memberId}` : `${column} NOT IN (SELECT seat FROM seats)`;
}

export async function holdersWhere(
  query: Query,
  condition: string,
  ...parameters: unknown[]
): Promise<Map<string, Holder>> {
  const rows = await query<Held>(
    `SELECT minion, seat AS "memberId", tenure AS epoch, instance FROM holders WHERE ${condition}`,
    ...parameters,
  );
  return new Map(rows.map(({ minion, ...holder }) => [minion, holder]));
}

export async function holdersOf(query: Query, ids: readonly string[]): Promise<Map<string, Holder>> {
  return ids.length > 0 ? holdersWhere(query, 'minion = ANY($1)', ids) : new Map();
}

async function describe(query: Query, taken: ReadonlyMap<string, Holder>): Promise<Notice[]> {
  type Row = {
    id: string;
    isPresent: boolean;
    jid: string | null;
    outcome: Outcome;
    acknowledged: number;
    pid: number | null;
  };
  const rows = await query<Row>(
    `SELECT id, EXISTS (SELECT FROM present WHERE minion = id) AS "isPresent", jid, outcome, acknowledged, pid
     FROM unnest($1::text[]) AS id LEFT JOIN outcomes ON minion = id AND settled = 0 AND run_by IS NULL ORDER BY jid`,
    [...taken.keys()],
  );
  const notices = new Map<string, Notice<'holder'>>();
  for (const [id, { memberId, epoch, instance }] of taken) {
    notices.set(id, { type: 'holder', id, seat: memberId, tenure: epoch, instance, isPresent: false, open: [] });
  }
  for (const { id, isPresent, jid, outcome, acknowledged, pid } of rows) {
    const notice = Object.assign(notices.get(id) as Notice<'holder'>, { isPresent });
    if (jid !== null) notice.open.push({ jid, outcome, acknowledged: acknowledged === 1, pid: pid ?? undefined });
  }
  return [...notices.values()];
}

/** Makes `memberId` the holder of what is claimed. `epoch` is a number that no other transaction has. */
export async function claim(
  query: Query,
  { signIns, awaited, adopts }: Claims,
  memberId: number,
  epoch: number,
): Promise<Notice[]> {
  const before = await holdersOf(query, [...signIns.keys(), ...awaited]);
  const taken = new Map<string, Holder>();
  for (const id of awaited) if (!before.has(id)) taken.set(id, { memberId, epoch, instance: '' });
  if (adopts) {
    const left = await holdersWhere(query, isAdopted('seat', adopts, memberId));
    for (const [id, { instance }] of left) taken.set(id, { memberId, epoch, instance });
  }
  for (const [id, instance] of signIns) {
    const holder = taken.get(id) ?? before.get(id);
    if (holder?.memberId !== memberId) taken.set(id, { memberId, epoch, instance });
    else if (holder.instance !== instance) taken.set(id, { ...holder, instance });
  }
  if (taken.size === 0) return [];
  await replace(
    query,
    'holders',
    HOLDERS,
    new Map([...taken].map(([id, held]) => [id, [[id, memberId, held.epoch, held.instance]]])),
  );
  return describe(query, taken);
}

export async function releaseForgotten(query: Query): Promise<Notice[]> {
  const rows = await query<Held>(
    `DELETE FROM holders WHERE NOT EXISTS (SELECT FROM keys WHERE keys.minion = holders.minion)
       AND NOT EXISTS (SELECT FROM present WHERE present.minion = holders.minion)
       AND NOT EXISTS (SELECT FROM outcomes WHERE outcomes.minion = holders.minion AND settled = 0)
     RETURNING minion`,
  );
  return rows.length > 0 ? [{ type: 'released', ids: rows.map(({ minion }) => minion) }] : [];
}
