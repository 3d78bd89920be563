import type { DriftRow, DriftUpdate, NewEvent, Write } from '../store.ts';
import { type Row, replace, TABLES, withRows } from './bulk.ts';
import type { Query } from './server.ts';
import type { SharedWrite } from './writes.ts';

/** `isWhole` if more than the head has changed. */
type Revised = DriftRow & { readonly isWhole?: boolean };

/** Applies one transaction's updates of drift records in order. Gives the events that each write has led to, by its index. */
export async function reviseDrift(
  query: Query,
  writes: readonly SharedWrite[],
  acceptedResults: ReadonlySet<Write>,
): Promise<Map<number, readonly NewEvent[]>> {
  const updateOf = (write: SharedWrite): DriftUpdate | undefined => {
    if (write.op === 'drift') return write;
    return write.op === 'result' && acceptedResults.has(write) ? write.drift : undefined;
  };
  const ids = writes.flatMap((write) => updateOf(write)?.id ?? []);
  const sql = 'SELECT minion AS id, head, marks, states FROM drift WHERE minion = ANY($1)';
  const stored = new Map(
    (ids.length > 0 ? await query<Revised & { id: string }>(sql, ids) : []).map((row) => [row.id, row]),
  );
  const revised = new Map<string, Revised | undefined>();
  const events = new Map<number, readonly NewEvent[]>();
  for (const [index, write] of writes.entries()) {
    if (write.op === 'forgetMinion' && !write.keepsMine) revised.set(write.id, undefined);
    const update = updateOf(write);
    if (!update) continue;
    const before = revised.has(update.id) ? revised.get(update.id) : stored.get(update.id);
    const revision = update.revise(before);
    const rest = revision?.contents ? { ...revision.contents, isWhole: true } : before;
    if (!revision || !rest) continue;
    revised.set(update.id, { ...rest, head: revision.head });
    events.set(index, revision.events);
  }

  const whole = new Map<string, Row[]>();
  const heads: Row[] = [];
  for (const [id, row] of revised) {
    if (!row) whole.set(id, []);
    else if (row.isWhole) whole.set(id, [[id, row.head, row.marks, row.states]]);
    else heads.push([id, row.head]);
  }
  await replace(query, 'drift', TABLES.drift, whole);
  const update = 'UPDATE drift SET head = given.head FROM given WHERE minion = id';
  await withRows(query, { id: 'text', head: 'bytea' }, heads, update);
  return events;
}
