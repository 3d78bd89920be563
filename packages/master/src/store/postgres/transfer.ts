import { syncPath } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Parameter } from '../sql-store.ts';
import { Database } from '../sqlite/database.ts';
import { insert, type Row, runsOf, TABLES } from './bulk.ts';
import { readLink } from './link/link.ts';
import { BEGIN_MIGRATION, migrate, NO_MEMBER, versionOf } from './schema.ts';
import { inTransaction, type Query, Server } from './server.ts';

const ROWS_PER_INSERT = 5000;
const ROWS_PER_FETCH = 200;
/** Reading the next rows from a cold disk may take a while, and no master waits for this transaction. */
const PATIENCE_MS = 60_000;

function* rowsOf(database: Database, table: string, names: readonly string[]): Generator<Row> {
  for (const row of database.each<Record<string, Parameter>>(`SELECT * FROM ${table}`))
    yield names.map((name) => row[name] ?? null);
}

async function fill(query: Query, database: Database): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  await query('DELETE FROM meta');
  for (const [table, columns] of Object.entries(TABLES)) {
    for (const run of runsOf(rowsOf(database, table, Object.keys(columns)), ROWS_PER_INSERT))
      await insert(query, table, columns, run);
    const [copied] = await query<{ count: number }>(`SELECT count(*) FROM ${table}`);
    if (!copied || copied.count !== database.value(`SELECT count(*) FROM ${table}`))
      throw new Error(`${table} was not copied whole`);
    counts.set(table, copied.count);
  }
  await query(
    `UPDATE counters SET event = $1,
       outcome = (SELECT coalesce(max(seq), 0) FROM outcomes), history = (SELECT coalesce(max(seq), 0) FROM history)`,
    database.value(`SELECT seq FROM sqlite_sequence WHERE name = 'events'`) ?? 0,
  );
  // The first master to start adopts them, as it would those of one that has died.
  await query(
    `INSERT INTO holders SELECT minion, ${NO_MEMBER}, 0, '' FROM
       (SELECT minion FROM present UNION SELECT minion FROM outcomes WHERE settled = 0) AS awaited`,
  );
  return counts;
}

/** In one transaction, into a database that has no store yet. Cursors stay valid. Gives the rows of each table. */
export async function copyToPostgres(
  database: Database,
  url: string,
  connectMs: number,
): Promise<{ place: string; counts: Map<string, number> }> {
  const server = new Server(readLink(url), PATIENCE_MS, connectMs);
  try {
    const query = await server.connect();
    const { place } = server;
    const copy = async (): Promise<Map<string, number>> => {
      if ((await versionOf(query, place)) > 0) {
        throw new MusterError('STORE_EXISTS', `PostgreSQL at ${place} has a store already. Use an empty database.`);
      }
      await migrate(query, 0);
      return fill(query, database);
    };
    return { place, counts: await inTransaction(query, copy, BEGIN_MIGRATION) };
  } finally {
    server.end(undefined);
  }
}

/** `query` must see one moment throughout. */
export async function copyToSqlite(query: Query, path: string): Promise<void> {
  await query(`SET LOCAL idle_in_transaction_session_timeout = ${PATIENCE_MS}`);
  const database = Database.open(path, false);
  try {
    for (const [table, columns] of Object.entries(TABLES)) {
      const names = Object.keys(columns);
      const statement = `REPLACE INTO ${table} (${names.join(', ')}) VALUES (${names.map(() => '?').join(', ')})`;
      await query(`DECLARE ${table}_copy CURSOR FOR SELECT ${names.join(', ')} FROM ${table}`);
      const next = (): Promise<Record<string, Parameter>[]> => query(`FETCH ${ROWS_PER_FETCH} FROM ${table}_copy`);
      for (let rows = await next(); rows.length > 0; rows = await next()) {
        database.transaction(() => {
          for (const row of rows) database.run(statement, ...Object.values(row));
        });
      }
    }
    const [counters] = await query<{ event: number }>('SELECT event FROM counters');
    database.run(`DELETE FROM sqlite_sequence WHERE name = 'events'`);
    database.run(`INSERT INTO sqlite_sequence VALUES ('events', ?)`, counters?.event ?? 0);
  } finally {
    database.close();
  }
  await syncPath(path);
}
