import { isQuietSince, MIN_AGE_MS } from '../expiry.ts';
import type { Retention } from '../store.ts';
import type { Query } from './server.ts';

const JOBS_PER_BATCH = 200;
const ROWS_PER_BATCH = 10_000;
/** A master that is further behind than this starts afresh. */
const NOTICES_KEPT_MS = 10 * 60_000;
/** What a row takes besides its data, with its indexes. */
const ROW_BYTES = 200;

export async function usedBytes(query: Query): Promise<number> {
  const [size] = await query<{ bytes: number }>(
    `SELECT sum(pg_total_relation_size(oid))::bigint AS bytes FROM pg_class
     WHERE relnamespace = 'muster'::regnamespace AND relkind = 'r'`,
  );
  return size?.bytes ?? 0;
}

/** Removes the oldest jobs that were made before `madeBefore`, and in which nothing has happened since `quietSince`. */
async function pruneJobs(query: Query, quietSince: number, madeBefore: number): Promise<number> {
  const removed = await query(
    `WITH oldest AS (
       SELECT jid, (SELECT count(*) FROM outcomes WHERE outcomes.jid = jobs.jid) AS size FROM jobs
       WHERE created_at < $2 AND ${isQuietSince('$1')} ORDER BY jid LIMIT ${JOBS_PER_BATCH}),
     chosen AS (
       SELECT array_agg(jid) AS jids FROM (SELECT jid, sum(size) OVER (ORDER BY jid) - size AS start FROM oldest) AS sized
       WHERE start < ${ROWS_PER_BATCH}),
     emptied AS (DELETE FROM outcomes WHERE jid = ANY((SELECT jids FROM chosen)::text[]))
     DELETE FROM jobs WHERE jid = ANY((SELECT jids FROM chosen)::text[]) RETURNING jid`,
    quietSince,
    madeBefore,
  );
  return removed.length;
}

/** Only ever removes from the front, so that the oldest row tells where a gap ends. */
async function pruneFront(query: Query, table: 'events' | 'history' | 'notices', before: number): Promise<number> {
  const removed = await query(
    `WITH front AS (SELECT seq, at FROM ${table} ORDER BY seq LIMIT ${ROWS_PER_BATCH})
     DELETE FROM ${table} WHERE seq < (SELECT coalesce(min(seq) FILTER (WHERE at >= $1), max(seq) + 1) FROM front)
     RETURNING seq`,
    before,
  );
  return removed.length;
}

/** The time before which jobs and events must go, for the rest to fit. Files do not shrink, so it counts the rows. */
async function timeThatFits(query: Query, maxBytes: number): Promise<number> {
  if ((await usedBytes(query)) <= maxBytes) return 0;
  const [cut] = await query<{ at: number | null }>(
    `WITH sizes AS (
       SELECT created_at AS at, pg_column_size(job) + ${ROW_BYTES} + coalesce(results, 0) AS size FROM jobs LEFT JOIN
         (SELECT jid, sum(coalesce(pg_column_size(result), 0) + ${ROW_BYTES}) AS results FROM outcomes GROUP BY jid) AS sums USING (jid)
       UNION ALL SELECT at, sum(pg_column_size(data) + ${ROW_BYTES}) FROM events GROUP BY at)
     SELECT max(at) AS at FROM (SELECT at, sum(size) OVER (ORDER BY at DESC) AS kept FROM sizes) AS newest WHERE kept > $1::float8`,
    maxBytes,
  );
  return cut?.at ? cut.at + 0.001 : 0;
}

/** Each statement is a transaction of its own, and touches only rows that no master writes any more. */
export class Pruner {
  /** Counting the rows is slow, so it is done once for all the batches that follow from it. */
  #cutAt = 0;

  constructor(private readonly query: Query) {}

  async pruneBatch({ jobsBefore, eventsBefore, historyBefore, maxBytes }: Retention, now: number): Promise<boolean> {
    const { query } = this;
    await query('DELETE FROM tokens WHERE expire < $1', now / 1000);
    const expired =
      (await pruneJobs(query, jobsBefore, jobsBefore)) +
      (await pruneFront(query, 'events', eventsBefore)) +
      (await pruneFront(query, 'history', historyBefore)) +
      (await pruneFront(query, 'notices', now - NOTICES_KEPT_MS));
    if (expired > 0) return true;
    this.#cutAt ||= Math.min(await timeThatFits(query, maxBytes), now - MIN_AGE_MS);
    const removed =
      (await pruneJobs(query, now - MIN_AGE_MS, this.#cutAt)) + (await pruneFront(query, 'events', this.#cutAt));
    if (removed === 0) this.#cutAt = 0;
    return removed > 0;
  }
}
