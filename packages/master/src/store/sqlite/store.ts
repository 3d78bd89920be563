// This is the store of a master that runs alone: one SQLite file, which the master locks for as long as it runs.
// `database.ts` opens and migrates the file, and `writer.ts` turns each batch of writes into one transaction that is
// synced to disk.
import type { Logger } from '@muster/config';
import type { Clock } from '../../clock.ts';
import { GroupCommit } from '../group-commit.ts';
import { Pruner } from '../retention/pruner.ts';
import { type Rows, SqlStore, type Tables } from '../sql-store.ts';
import type { Commit, PresenceRecord, Retention, Store, Write } from '../store.ts';
import type { Database } from './database.ts';
import { prunedTables, usedBytes } from './retention.ts';
import { SqliteWriter } from './writer.ts';

function tablesOf(database: Database): Tables {
  const rows: Rows = async (sql, ...parameters) => database.rows(sql, ...parameters);
  return {
    storeId: database.value<string>(`SELECT value FROM meta WHERE name = 'store_id'`) ?? '',
    latestEvent: `coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)`,
    rows,
    // The queries are answered within one turn of the event loop, and a commit takes a turn of its own.
    atOneMoment: (read) => read(rows),
  };
}

export class SqliteStore extends SqlStore implements Store {
  readonly #commits: GroupCommit<Write>;
  readonly #pruner: Pruner;
  readonly #listeners: ((commit: Commit) => void)[] = [];

  constructor(
    private readonly database: Database,
    clock: Clock,
    log: Logger,
  ) {
    super(tablesOf(database));
    const writer = new SqliteWriter(database);
    this.#commits = new GroupCommit<Write>(async (lists) => {
      const commit = writer.commit(lists.flat(), clock.wall());
      // A listener's failure must not pass for a failure to write.
      for (const listener of this.#listeners) queueMicrotask(() => listener(commit));
      return undefined;
    }, log);
    this.#pruner = new Pruner(prunedTables(database), () => clock.wall());
    this.onCommit((commit) => this.#pruner.noteCommit(commit));
  }

  write(writes: readonly Write[]): Promise<void> {
    return this.#commits.write(writes);
  }

  record(writes: readonly Write[]): void {
    this.#commits.record(writes);
  }

  onCommit(listener: (commit: Commit) => void): void {
    this.#listeners.push(listener);
  }

  async history(ids: readonly string[], limit: number): Promise<PresenceRecord[]> {
    const sql = 'SELECT minion AS id, change, reason, at FROM history WHERE minion = ? ORDER BY seq DESC LIMIT ?';
    return ids.flatMap((id) => this.database.rows<PresenceRecord>(sql, id, Math.max(0, limit)).reverse());
  }

  async usage(): ReturnType<Store['usage']> {
    return { bytes: usedBytes(this.database), waitingWrites: this.#commits.waiting };
  }

  prune(retention: Retention): ReturnType<Store['prune']> {
    return this.#pruner.prune(retention);
  }

  async copyTo(path: string): Promise<void> {
    await this.write([]);
    await this.database.copyTo(path);
  }

  async close(): Promise<void> {
    await this.#commits.close();
    this.database.close();
  }
}
