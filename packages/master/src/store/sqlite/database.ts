import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import { syncPath } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite';
import type { Parameter } from '../sql-store.ts';
import { fromStored, toStored } from '../text.ts';

/** The store's version is the number of these that it has been through. A released one never changes. */
const MIGRATIONS = [
  `CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE keys (
     minion TEXT NOT NULL, denied INTEGER NOT NULL, state TEXT NOT NULL, pem TEXT NOT NULL,
     PRIMARY KEY (minion, denied)) WITHOUT ROWID;
   CREATE TABLE minions (minion TEXT PRIMARY KEY, address TEXT NOT NULL, grains BLOB NOT NULL);
   CREATE TABLE pillars (minion TEXT PRIMARY KEY, pillar BLOB NOT NULL);
   CREATE TABLE present (minion TEXT PRIMARY KEY) WITHOUT ROWID;
   CREATE TABLE history (
     seq INTEGER PRIMARY KEY, minion TEXT NOT NULL, change TEXT NOT NULL, reason TEXT NOT NULL, at REAL NOT NULL);
   CREATE INDEX history_by_minion ON history (minion);
   CREATE TABLE jobs (
     jid TEXT PRIMARY KEY, created_at REAL NOT NULL, deliver_within REAL NOT NULL, job BLOB NOT NULL, origin TEXT);
   CREATE UNIQUE INDEX jobs_by_origin ON jobs (origin) WHERE origin IS NOT NULL;
   CREATE TABLE mine (name TEXT NOT NULL, minion TEXT NOT NULL, entry BLOB NOT NULL, PRIMARY KEY (name, minion));
   CREATE INDEX mine_by_minion ON mine (minion);
   CREATE TABLE outcomes (
     seq INTEGER PRIMARY KEY, jid TEXT NOT NULL, minion TEXT NOT NULL, outcome TEXT NOT NULL,
     acknowledged INTEGER NOT NULL, settled INTEGER NOT NULL, pid INTEGER, at REAL NOT NULL, result BLOB);
   CREATE UNIQUE INDEX outcomes_by_minion ON outcomes (jid, minion);
   CREATE INDEX outcomes_in_order ON outcomes (jid);
   CREATE INDEX outcomes_unsettled ON outcomes (jid, outcome) WHERE settled = 0;
   CREATE TABLE tokens (hash TEXT PRIMARY KEY, expire REAL NOT NULL, login BLOB NOT NULL);
   CREATE INDEX tokens_by_expiry ON tokens (expire);
   CREATE TABLE events (
     seq INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, tag TEXT NOT NULL, data BLOB NOT NULL);`,
  `CREATE TABLE audit (
     seq INTEGER PRIMARY KEY, at REAL NOT NULL, pool TEXT NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL,
     entry BLOB NOT NULL);
   CREATE INDEX audit_by_pool ON audit (pool);`,
  'CREATE TABLE drift (minion TEXT PRIMARY KEY, head BLOB NOT NULL, marks BLOB NOT NULL, states BLOB NOT NULL);',
];

export const SQLITE_STORE_VERSION = MIGRATIONS.length;

const LOCK_WAIT_MS = 2000;
const WAL_KEPT_BYTES = 16 * 1024 * 1024;

function withText<Row>(row: Record<string, unknown>): Row {
  for (const name in row) if (typeof row[name] === 'string') row[name] = fromStored(row[name]);
  return row as Row;
}

/** One SQLite file, held by this process alone, with its statements prepared once. */
export class Database {
  readonly #statements = new Map<string, StatementSyncInstance>();

  #isBeingCopied = false;

  private constructor(
    private readonly connection: DatabaseSyncInstance,
    private readonly path: string,
  ) {}

  /** `mustExist` refuses to begin an empty store where there has been one. */
  static open(path: string, mustExist: boolean): Database {
    let connection: DatabaseSyncInstance | undefined;
    try {
      // SQLite gives its log the mode of the main file.
      closeSync(openSync(path, mustExist ? 'r+' : 'a', 0o600));
      connection = new DatabaseSync(path, { timeout: LOCK_WAIT_MS });
      // The exclusive lock dies with this process, and keeps a second master out until then.
      connection.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        PRAGMA journal_size_limit = ${WAL_KEPT_BYTES}`);
      const database = new Database(connection, path);
      database.transaction(() => database.#migrate(mustExist));
      return database;
    } catch (cause) {
      connection?.close();
      if (/database is locked/.test(messageOf(cause))) {
        throw new MusterError('ALREADY_RUNNING', `Another master is using the store ${path}`, { cause });
      }
      throw new MusterError('STORE_UNUSABLE', `The store ${path} cannot be opened: ${messageOf(cause)}`, { cause });
    }
  }

  #migrate(mustExist: boolean): void {
    const version = this.value<number>('PRAGMA user_version') ?? 0;
    if (version === 0 && mustExist) throw new Error('it is empty');
    if (version > MIGRATIONS.length) throw new Error(`it has version ${version}, from a later release of Muster`);
    if (version === MIGRATIONS.length) return;
    for (const migration of MIGRATIONS.slice(version)) this.connection.exec(migration);
    this.run(`INSERT OR IGNORE INTO meta VALUES ('store_id', ?)`, randomBytes(4).toString('hex'));
    this.connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  #prepared(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  run(sql: string, ...parameters: Parameter[]): { changes: number; rowid: number } {
    const { changes, lastInsertRowid } = this.#prepared(sql).run(...parameters.map(toStored));
    return { changes: Number(changes), rowid: Number(lastInsertRowid) };
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#prepared(sql)
      .all(...parameters.map(toStored))
      .map(withText<Row>);
  }

  /** One row at a time, for a table of any size. */
  *each<Row>(sql: string): Iterable<Row> {
    for (const row of this.#prepared(sql).iterate()) yield withText<Row>(row);
  }

  /** The first column of the first row. */
  value<T>(sql: string, ...parameters: Parameter[]): T | undefined {
    const [row] = this.rows<Record<string, T | null>>(sql, ...parameters);
    return (row && Object.values(row)[0]) ?? undefined;
  }

  transaction<T>(work: () => T): T {
    this.connection.exec('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.connection.exec('COMMIT');
      return result;
    } catch (error) {
      // After some errors SQLite has rolled back by itself.
      if (this.connection.isTransaction) this.connection.exec('ROLLBACK');
      throw error;
    }
  }

  /** Until the next checkpoint, writes go to the log and the file itself stands still. */
  async copyTo(target: string): Promise<void> {
    if (this.#isBeingCopied) throw new Error('another backup is under way');
    const pages = this.value<number>('PRAGMA wal_autocheckpoint');
    if (this.value<number>('PRAGMA wal_checkpoint(TRUNCATE)') !== 0) throw new Error('the store is busy');
    this.connection.exec('PRAGMA wal_autocheckpoint = 0');
    this.#isBeingCopied = true;
    try {
      // In another process, since closing any descriptor of the file in this one would drop SQLite's lock.
      await promisify(execFile)('cp', ['--', this.path, target]);
      await syncPath(target);
    } finally {
      this.#isBeingCopied = false;
      // This throws if the store has been closed meanwhile, which changes the file and spoils the copy.
      this.connection.exec(`PRAGMA wal_autocheckpoint = ${pages}`);
    }
  }

  close(): void {
    try {
      // The library closes only once its statements have been collected. This leaves one whole, unlocked file now.
      this.connection.exec('PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM meta');
    } catch {
      // On a full disk the log stays, and the next start reads it.
    }
    this.connection.close();
  }
}
