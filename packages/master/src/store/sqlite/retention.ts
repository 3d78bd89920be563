import { isQuietSince, MIN_AGE_MS } from '../expiry.ts';
import type { Retention } from '../store.ts';
import type { Database } from './database.ts';

const JOBS_PER_BATCH = 200;
const ROWS_PER_BATCH = 10_000;

export function usedBytes(database: Database): number {
  const pragma = (name: string): number => database.value<number>(`PRAGMA ${name}`) ?? 0;
  return (pragma('page_count') - pragma('freelist_count')) * pragma('page_size');
}

/** Removes the oldest jobs in which nothing has happened since `before`, for as long as `wanted` holds. */
function pruneJobs(database: Database, before: number, wanted: (createdAt: number) => boolean): number {
  const jobs = database.rows<{ jid: string; created_at: number }>(
    `SELECT jid, created_at FROM jobs WHERE ${isQuietSince('?1')} ORDER BY jid LIMIT ${JOBS_PER_BATCH}`,
    before,
  );
  let removed = 0;
  for (const { jid, created_at } of jobs) {
    if (removed >= ROWS_PER_BATCH || !wanted(created_at)) break;
    removed += database.run('DELETE FROM outcomes WHERE jid = ?', jid).changes;
    removed += database.run('DELETE FROM jobs WHERE jid = ?', jid).changes;
  }
  return removed;
}

/** Only ever removes from the front, so that the oldest row tells where a gap ends. */
function pruneFront(database: Database, table: 'events' | 'history', before: number): number {
  const front = database.rows<{ seq: number; at: number }>(`SELECT seq, at FROM ${table} ORDER BY seq LIMIT 1000`);
  const firstKept = front.findIndex(({ at }) => at >= before);
  const last = front[(firstKept === -1 ? front.length : firstKept) - 1];
  return last ? database.run(`DELETE FROM ${table} WHERE seq <= ?`, last.seq).changes : 0;
}

/** Jobs and events go in the order of their age. */
function pruneToSize(database: Database, maxBytes: number, before: number): number {
  let eventsRemoved = 0;
  const jobsRemoved = pruneJobs(database, before, (createdAt) => {
    if (usedBytes(database) > maxBytes) eventsRemoved += pruneFront(database, 'events', createdAt);
    return usedBytes(database) > maxBytes;
  });
  const removed = jobsRemoved + eventsRemoved;
  return removed === 0 && usedBytes(database) > maxBytes ? pruneFront(database, 'events', before) : removed;
}

export function pruneBatch(database: Database, retention: Retention, now: number): boolean {
  return database.transaction(() => {
    database.run('DELETE FROM tokens WHERE expire < ?', now / 1000);
    const expired =
      pruneJobs(database, retention.jobsBefore, () => true) +
      pruneFront(database, 'events', retention.eventsBefore) +
      pruneFront(database, 'history', retention.historyBefore);
    if (expired > 0) return true;
    return usedBytes(database) > retention.maxBytes && pruneToSize(database, retention.maxBytes, now - MIN_AGE_MS) > 0;
  });
}
