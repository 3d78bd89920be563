import { IS_OWED, isUnchangedSince, type PrunedTables } from '../retention/tables.ts';
import type { Rows } from '../sql-store.ts';
import type { Query } from './server.ts';

/** A master that is further behind than this starts afresh. */
export const NOTICES_KEPT_MS = 10 * 60_000;
/** What a row takes besides its data, with its indexes. */
const ROW_BYTES = 200;

export async function usedBytes(query: Query): Promise<number> {
  const [size] = await query<{ bytes: number }>(
    `SELECT sum(pg_total_relation_size(oid))::bigint AS bytes FROM pg_class
     WHERE relnamespace = 'muster'::regnamespace AND relkind = 'r'`,
  );
  return size?.bytes ?? 0;
}

export function prunedTables(query: Query, rows: Rows): PrunedTables {
  return {
    rows,
    rowBytes: (column) => `(coalesce(pg_column_size(${column}), 0) + ${ROW_BYTES})`,
    usedBytes: () => usedBytes(query),
    async removeJobs(jids, lastChange) {
      const removed = await query<{ jid: string }>(
        `WITH removed AS (DELETE FROM jobs WHERE jid = ANY($1) AND ${isUnchangedSince('$2')} RETURNING jid),
           emptied AS (DELETE FROM outcomes WHERE jid = ANY(ARRAY(SELECT jid FROM removed)) AND NOT (${IS_OWED}))
         SELECT jid FROM removed`,
        jids,
        lastChange,
      );
      return removed.map(({ jid }) => jid);
    },
  };
}
