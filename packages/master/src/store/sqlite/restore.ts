import { randomBytes } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { Database } from './database.ts';

/** The fleet has moved on since this copy was made, so nothing in it may be done a second time. */
export function prepareRestored(path: string): void {
  chmodSync(path, 0o600);
  const database = Database.open(path, true);
  try {
    const verdict = database.value<string>('PRAGMA quick_check(1)');
    if (verdict !== 'ok') throw new Error(verdict);
    database.transaction(() => {
      // An acknowledged job is never sent again.
      database.run(`UPDATE outcomes SET outcome = 'lost', acknowledged = 1 WHERE settled = 0`);
      // Cursors of the old store would point into other events.
      database.run(`UPDATE meta SET value = ? WHERE name = 'store_id'`, randomBytes(4).toString('hex'));
      database.run(`DELETE FROM meta WHERE name IN ('mark:reactor', 'mark:event_return', 'mark:master_keys')`);
      // Some of these tokens may have been logged out since the backup was made.
      database.run('DELETE FROM tokens');
      // And some invitations used or revoked.
      database.run(`DELETE FROM meta WHERE name GLOB 'mark:invitation *'`);
    });
  } finally {
    database.close();
  }
}
