import { padded, type Rows } from './rows.ts';
import type { AuditTable } from './store.ts';

const HEADS = 'SELECT seq, at, pool, kind, actor, length(entry) AS bytes FROM audit';
export const AUDIT_PAGE_ROWS = 1000;

export function auditTable(rows: Rows): AuditTable {
  return {
    headsAfter: (seq, pool) =>
      pool === undefined
        ? rows(`${HEADS} WHERE seq > ? ORDER BY seq LIMIT ${AUDIT_PAGE_ROWS}`, seq)
        : rows(`${HEADS} WHERE pool = ? AND seq > ? ORDER BY seq LIMIT ${AUDIT_PAGE_ROWS}`, pool, seq),
    headsBefore: (seq) => rows(`${HEADS} WHERE seq < ? ORDER BY seq DESC LIMIT ${AUDIT_PAGE_ROWS}`, seq),
    async entries(seqs) {
      if (seqs.length === 0) return new Map();
      const among = padded(seqs);
      const sql = `SELECT seq, entry FROM audit WHERE seq IN (${among.map(() => '?')})`;
      return new Map(
        (await rows<{ seq: number; entry: Uint8Array }>(sql, ...among)).map(({ seq, entry }) => [seq, entry]),
      );
    },
    async remove(pool, seq) {
      await rows('DELETE FROM audit WHERE pool = ? AND seq <= ? AND seq < (SELECT max(seq) FROM audit)', pool, seq);
    },
  };
}
