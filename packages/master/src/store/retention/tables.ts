import { IS_OPEN, type Rows } from '../sql-store.ts';

/** One step of pruning reads or deletes about this many rows, and so holds the main thread for a few milliseconds. */
export const ROWS_PER_STEP = 4000;
const JOBS_PER_STEP = 1000;
/** Sorts after every job id. */
export const LAST_JID = '~';

/**
 * The SQL condition for a row of `outcomes` that stays when its job is removed, because the minion may still bring the
 * return. The row is what lets that return in, once.
 */
export const IS_OWED = 'settled = 0 AND EXISTS (SELECT 1 FROM keys WHERE keys.minion = outcomes.minion)';

/** What differs between SQLite and PostgreSQL in pruning. */
export interface PrunedTables {
  readonly rows: Rows;
  /** An expression for the room that a row takes, of which this column holds the data. */
  rowBytes(column: string): string;
  /** Of the whole store, with all that is never evicted. */
  usedBytes(): Promise<number>;
  /** Removes the jobs with the outcomes that are not owed, except jobs with a change after `lastChange`. Gives the removed. */
  removeJobs(jids: readonly string[], lastChange: number): Promise<string[]>;
}

export interface JobSummary {
  readonly jid: string;
  readonly createdAt: number;
  readonly deliverWithinMs: number;
  /** When an outcome last changed, and the number of that change. */
  /** The time of its last change, which is not the latest time if the clock has gone back. */
  readonly changedAt: number;
  readonly lastChange: number;
  readonly rows: number;
  readonly bytes: number;
  /** How many minions it is still on its way to, or running on. */
  readonly open: number;
  /** How many minions something is still expected of. That includes those that were lost during the job. */
  readonly unsettled: number;
}

export interface EventSummary {
  readonly seq: number;
  readonly at: number;
  readonly bytes: number;
}

/** The oldest jobs after one id and up to another, as many as one step may read. `end` is the id up to which it has read. */
export async function jobsAfter(
  { rows, rowBytes }: PrunedTables,
  after: string,
  upTo = LAST_JID,
): Promise<{ jobs: JobSummary[]; end: string }> {
  let end = upTo;
  for (const [table, count] of Object.entries({ jobs: JOBS_PER_STEP, outcomes: ROWS_PER_STEP })) {
    const sql = `SELECT jid FROM ${table} WHERE jid > ? AND jid <= ? ORDER BY jid LIMIT 1 OFFSET ${count}`;
    end = (await rows<{ jid: string }>(sql, after, end))[0]?.jid ?? end;
  }
  const jobs = await rows<JobSummary>(
    `SELECT jobs.jid, created_at AS "createdAt", deliver_within AS "deliverWithinMs",
       coalesce((SELECT max(at) FROM outcomes WHERE jid = jobs.jid AND seq = last_change), created_at) AS "changedAt",
       coalesce(last_change, 0) AS "lastChange",
       1 + coalesce(minions, 0) AS "rows", ${rowBytes('job')} + coalesce(results, 0) AS bytes,
       coalesce(running, 0) AS "open", coalesce(expected, 0) AS unsettled
     FROM jobs LEFT JOIN (
       SELECT jid, max(seq) AS last_change, count(*) AS minions,
         sum(${rowBytes('result')}) AS results, count(*) FILTER (WHERE settled = 0) AS expected,
         count(*) FILTER (WHERE ${IS_OPEN} OR outcome = 'held') AS running
       FROM outcomes WHERE jid > ? AND jid <= ? GROUP BY jid) AS sums ON sums.jid = jobs.jid
     WHERE jobs.jid > ? AND jobs.jid <= ? ORDER BY jobs.jid`,
    ...[after, end, after, end],
  );
  return { jobs, end };
}

export function oldestEvents({ rows, rowBytes }: PrunedTables): Promise<EventSummary[]> {
  return rows(`SELECT seq, at, ${rowBytes('data')} AS bytes FROM events ORDER BY seq LIMIT 1000`);
}

/** The SQL condition for a row of `jobs` none of whose outcomes has changed after a number. */
export function isUnchangedSince(change: string): string {
  return `NOT EXISTS (SELECT 1 FROM outcomes WHERE outcomes.jid = jobs.jid AND seq > ${change})`;
}
