import { IS_OWED, isUnchangedSince, type PrunedTables } from '../retention/tables.ts';
import type { Database } from './database.ts';

const PAGE_BYTES = 4096;
/** What a row takes besides its data, with its indexes. */
const ROW_BYTES = 100;

export function usedBytes(database: Database): number {
  const pragma = (name: string): number => database.value<number>(`PRAGMA ${name}`) ?? 0;
  return (pragma('page_count') - pragma('freelist_count')) * pragma('page_size');
}

export function prunedTables(database: Database): PrunedTables {
  return {
    rows: async (sql, ...parameters) => database.rows(sql, ...parameters),
    rowBytes(column) {
      const size = `(coalesce(length(${column}), 0) + ${ROW_BYTES})`;
      // A page holds only whole rows, unless one is larger than a page.
      return `iif(${size} < ${PAGE_BYTES}, ${PAGE_BYTES} / (${PAGE_BYTES} / ${size}), ${size})`;
    },
    usedBytes: async () => usedBytes(database),
    async removeJobs(jids, lastChange) {
      const remove = (jid: string): boolean => {
        const { changes } = database.run(
          `DELETE FROM jobs WHERE jid = ? AND ${isUnchangedSince('?')}`,
          jid,
          lastChange,
        );
        if (changes > 0) database.run(`DELETE FROM outcomes WHERE jid = ? AND NOT (${IS_OWED})`, jid);
        return changes > 0;
      };
      return database.transaction(() => jids.filter(remove));
    },
  };
}
