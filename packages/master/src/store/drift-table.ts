import { padded, type Rows } from './rows.ts';
import type { DriftTable } from './store.ts';

export function driftTable(rows: Rows): DriftTable {
  return {
    async read(ids, columns) {
      if (ids.length === 0) return [];
      const among = padded(ids);
      return rows(
        `SELECT minion AS id, ${columns.join()} FROM drift WHERE minion IN (${among.map(() => '?')})`,
        ...among,
      );
    },
  };
}
