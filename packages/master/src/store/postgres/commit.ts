import { encode, encodeOnce } from '@muster/protocol';
import { MusterError, messageOf, type Plain } from '@muster/values';
import type { Notice } from '../notices.ts';
import type { NewEvent } from '../store.ts';
import { insert, runsOf, TABLES, withRows } from './bulk.ts';
import { reviseDrift } from './drift.ts';
import { findConflicts, withoutRepeatedJobs, withoutRepeatedStarts, withoutStaleEpochs } from './guards.ts';
import { type Claims, claim, isAdopted, releaseForgotten } from './holders.ts';
import { Jobs } from './jobs.ts';
import { Records } from './records.ts';
import { CHANNEL } from './schema.ts';
import type { Query } from './server.ts';
import type { Counters, SharedWrite } from './writes.ts';

function claimsOf(writes: readonly SharedWrite[]): Claims {
  return {
    signIns: new Map(writes.flatMap((write) => (write.op === 'claim' ? [[write.id, write.instance]] : []))),
    awaited: writes.flatMap((write) =>
      write.op === 'job' ? write.targeted.filter(({ outcome }) => outcome === 'held').map(({ id }) => id) : [],
    ),
    adopts: writes.find((write) => write.op === 'adopt')?.whose,
  };
}

function eventsOf(write: SharedWrite, { accepted }: Jobs): readonly NewEvent[] {
  if (write.op === 'event') return [write];
  if (write.op === 'start') return write.events;
  if (write.op === 'presence') return write.announce(write.changes);
  return write.op === 'result' && accepted.has(write) ? [write.event] : [];
}

/** Entries are numbered on from the newest, which pruning always leaves. */
async function appendToAudit(query: Query, writes: readonly SharedWrite[], now: number): Promise<void> {
  const entries = writes.flatMap((write) => (write.op === 'audit' ? write : (write.op === 'job' && write.audit) || []));
  for (const run of runsOf(entries.map(({ pool, kind, actor, entry }) => [now, pool, kind, actor, entry]))) {
    await withRows(
      query,
      TABLES.audit,
      run.map((row, index) => [index + 1, ...row]),
      'INSERT INTO audit SELECT seq + (SELECT coalesce(max(seq), 0) FROM audit), at, pool, kind, actor, entry FROM given',
    );
  }
}

async function apply(
  query: Query,
  given: SharedWrite[],
  counters: Counters,
  memberId: number,
  now: number,
): Promise<void> {
  const claims = claimsOf(given);
  const holders = await claim(query, claims, memberId, counters.notice + 1);
  const standing = await withoutStaleEpochs(query, given);
  const writes = await withoutRepeatedStarts(query, await withoutRepeatedJobs(query, standing));
  const records = new Records(counters);
  const jobs = new Jobs(counters, memberId, now);
  if (claims.adopts) await jobs.abandonRunners(query, isAdopted('run_by', claims.adopts, memberId));
  for (const write of writes) {
    records.add(write);
    jobs.add(write);
  }
  await records.write(query);
  await jobs.write(query);
  await appendToAudit(query, writes, now);
  const driftEvents = await reviseDrift(query, writes, jobs.accepted);

  const eventsAfter = counters.event;
  const events = writes.flatMap((write, index) => [...eventsOf(write, jobs), ...(driftEvents.get(index) ?? [])]);
  await insert(
    query,
    'events',
    TABLES.events,
    events.map(({ tag, data }) => [++counters.event, now, tag, encodeOnce(data)]),
  );
  const keys = writes.flatMap((write) => (write.op === 'keys' ? [{ id: write.id, after: write.after }] : []));
  const notices = [
    ...holders,
    ...records.notices,
    ...jobs.notices,
    ...(writes.some(({ op }) => op === 'release') ? await releaseForgotten(query) : []),
    ...writes.flatMap((write) => (write.op === 'tell' ? [write.notice] : [])),
    { type: 'commit', jids: [...jobs.jids], eventsAfter, lastEvent: counters.event, keys } as Notice,
  ];
  const rows = notices.map((notice) => [++counters.notice, now, encode(notice as Plain)]);
  await insert(query, 'notices', { seq: 'bigint', at: 'float8', body: 'bytea' }, rows);
}

/**
 * One transaction. Masters take turns through the lock on the counters' row, so every number that they give out becomes
 * visible in order, and what is read here cannot change before the end. Gives the number of its last notice.
 */
export async function commit(
  query: Query,
  lists: readonly (readonly SharedWrite[])[],
  memberId: number,
  now: () => number,
): Promise<{ lastNotice: number; conflicts: Set<readonly SharedWrite[]> }> {
  let isSent = false;
  try {
    const [counters] = await query<Counters>('BEGIN; SELECT * FROM counters FOR UPDATE');
    if (!counters) throw new Error('the table counters is empty');
    const conflicts = await findConflicts(query, lists);
    await apply(query, lists.filter((list) => !conflicts.has(list)).flat(), counters, memberId, now());
    const { notice, event, outcome, history } = counters;
    isSent = true;
    await query(
      `UPDATE counters SET notice = ${notice}, event = ${event}, outcome = ${outcome}, history = ${history};
       NOTIFY ${CHANNEL}, '${notice}'; COMMIT`,
    );
    return { lastNotice: notice, conflicts };
  } catch (cause) {
    const isRolledBack = await query('ROLLBACK').then(
      () => true,
      () => false,
    );
    if (isRolledBack || !isSent) throw cause;
    throw new MusterError('STORE_UNAVAILABLE', `${messageOf(cause)}. It may or may not have stored this.`, { cause });
  }
}
