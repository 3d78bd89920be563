import type { KeyEntry } from '@muster/protocol';
import { startMark } from '../sql-store.ts';
import type { KeysOfId, Write } from '../store.ts';
import { holdersOf } from './holders.ts';
import type { Query } from './server.ts';
import type { SharedWrite } from './writes.ts';

function isSameKey(one: KeyEntry | undefined, other: KeyEntry | undefined): boolean {
  return one?.state === other?.state && one?.pem === other?.pem;
}

async function readKeys(query: Query, ids: readonly string[]): Promise<Map<string, KeysOfId>> {
  const sql = 'SELECT minion AS id, state, pem FROM keys WHERE minion = ANY($1)';
  const keys = new Map<string, KeysOfId>();
  for (const key of ids.length > 0 ? await query<KeyEntry>(sql, ids) : []) {
    keys.set(key.id, { ...keys.get(key.id), [key.state === 'denied' ? 'denied' : 'own']: key });
  }
  return keys;
}

async function readMarks(query: Query, names: readonly string[]): Promise<Map<string, string | undefined>> {
  const sql = `SELECT mark, value FROM unnest($1::text[]) AS mark JOIN meta ON name = 'mark:' || mark`;
  const rows = names.length > 0 ? await query<{ mark: string; value: string }>(sql, names) : [];
  return new Map(rows.map(({ mark, value }) => [mark, value]));
}

async function readOrigins(query: Query, origins: readonly string[]): Promise<Set<string>> {
  const sql = 'SELECT origin FROM jobs WHERE origin = ANY($1)';
  const rows = origins.length > 0 ? await query<{ origin: string }>(sql, origins) : [];
  return new Set(rows.map(({ origin }) => origin));
}

function claimsOf(write: SharedWrite): string[] {
  return write.op === 'job' && write.refusesRepeat && write.origin !== undefined ? [write.origin] : [];
}

/** The lists that were decided on from keys, marks or origins which have changed since. */
export async function findConflicts(
  query: Query,
  lists: readonly (readonly SharedWrite[])[],
): Promise<Set<readonly SharedWrite[]>> {
  const writes = lists.flat();
  const keys = await readKeys(
    query,
    writes.flatMap((write) => (write.op === 'keys' ? [write.id] : [])),
  );
  const marks = await readMarks(
    query,
    writes.flatMap((write) => (write.op === 'mark' && write.before ? [write.name] : [])),
  );
  const origins = await readOrigins(query, writes.flatMap(claimsOf));
  const isStale = (write: SharedWrite): boolean => {
    if (write.op === 'job') return claimsOf(write).some((origin) => origins.has(origin));
    if (write.op === 'mark') return write.before !== undefined && write.before.value !== marks.get(write.name);
    if (write.op !== 'keys') return false;
    const { own, denied } = keys.get(write.id) ?? {};
    return !isSameKey(own, write.before.own) || !isSameKey(denied, write.before.denied);
  };
  const conflicts = new Set<readonly SharedWrite[]>();
  for (const list of lists) {
    if (list.some(isStale)) conflicts.add(list);
    else {
      for (const write of list) {
        if (write.op === 'keys') keys.set(write.id, write.after);
        if (write.op === 'mark') marks.set(write.name, write.value);
        for (const origin of claimsOf(write)) origins.add(origin);
      }
    }
  }
  return conflicts;
}

/** The minions about which only their holder may write this. */
export function subjectsOf(write: Write): string[] {
  if (write.op === 'presence') return write.changes.map(({ id }) => id);
  return write.op === 'progress' ? [write.id] : [];
}

/** Leaves out what was decided about a minion that has changed hands since. */
export async function withoutStaleEpochs(query: Query, writes: readonly SharedWrite[]): Promise<SharedWrite[]> {
  const ids = new Set(writes.flatMap((write) => (write.op === 'asHolder' ? subjectsOf(write.write) : [])));
  const holders = await holdersOf(query, [...ids]);
  return writes.flatMap((each): SharedWrite[] => {
    if (each.op !== 'asHolder') return [each];
    const { write, epochs } = each;
    const stands = (id: string): boolean => epochs.has(id) && epochs.get(id) === holders.get(id)?.epoch;
    if (write.op !== 'presence') return subjectsOf(write).every(stands) ? [write] : [];
    const changes = write.changes.filter(({ id }) => stands(id));
    return changes.length > 0 ? [{ ...write, changes }] : [];
  });
}

/** Leaves out the jobs that a minion reports a second time. */
export async function withoutRepeatedJobs(query: Query, writes: readonly SharedWrite[]): Promise<SharedWrite[]> {
  const seen = await readOrigins(
    query,
    writes.flatMap((write) => (write.op === 'job' && !write.refusesRepeat ? (write.origin ?? []) : [])),
  );
  return writes.filter(
    (write) => write.op !== 'job' || write.origin === undefined || seen.size < seen.add(write.origin).size,
  );
}

/** Leaves out the starts that a daemon reports a second time. */
export async function withoutRepeatedStarts(query: Query, writes: readonly SharedWrite[]): Promise<SharedWrite[]> {
  const latest = await readMarks(
    query,
    writes.flatMap((write) => (write.op === 'start' ? [startMark(write.id)] : [])),
  );
  return writes.filter((write) => {
    if (write.op === 'forgetMinion') latest.delete(startMark(write.id));
    if (write.op !== 'start') return true;
    const isNew = latest.get(startMark(write.id)) !== write.instance;
    latest.set(startMark(write.id), write.instance);
    return isNew;
  });
}
