import type { Parameter } from '../sql-store.ts';
import type { Query } from './server.ts';

export type Row = readonly Parameter[];
/** Names with their SQL types, in the order of a row. */
export type Columns = Readonly<Record<string, 'text' | 'bigint' | 'float8' | 'bytea'>>;

/** Keeps a statement well under PostgreSQL's gigabyte. */
const STATEMENT_BYTES = 16 * 1024 * 1024;

/** The columns that the two stores share. */
export const TABLES = {
  meta: { name: 'text', value: 'text' },
  keys: { minion: 'text', denied: 'bigint', state: 'text', pem: 'text' },
  minions: { minion: 'text', address: 'text', grains: 'bytea' },
  pillars: { minion: 'text', pillar: 'bytea' },
  present: { minion: 'text' },
  history: { seq: 'bigint', minion: 'text', change: 'text', reason: 'text', at: 'float8' },
  jobs: { jid: 'text', created_at: 'float8', deliver_within: 'float8', job: 'bytea', origin: 'text' },
  mine: { name: 'text', minion: 'text', entry: 'bytea' },
  outcomes: {
    seq: 'bigint',
    jid: 'text',
    minion: 'text',
    outcome: 'text',
    acknowledged: 'bigint',
    settled: 'bigint',
    pid: 'bigint',
    at: 'float8',
    result: 'bytea',
  },
  tokens: { hash: 'text', expire: 'float8', login: 'bytea' },
  events: { seq: 'bigint', at: 'float8', tag: 'text', data: 'bytea' },
  audit: { seq: 'bigint', at: 'float8', pool: 'text', kind: 'text', actor: 'text', entry: 'bytea' },
  drift: { minion: 'text', head: 'bytea', marks: 'bytea', states: 'bytea' },
} satisfies Record<string, Columns>;

function bytesOf(value: Parameter | undefined): number {
  return value instanceof Uint8Array ? value.length : 0;
}

/** Cuts rows into runs of bounded size. */
export function* runsOf(rows: Iterable<Row>, maxRows = Number.POSITIVE_INFINITY): Generator<Row[]> {
  let [run, bytes] = [[] as Row[], 0];
  for (const row of rows) {
    run.push(row);
    for (const value of row) bytes += bytesOf(value);
    if (bytes < STATEMENT_BYTES && run.length < maxRows) continue;
    yield run;
    [run, bytes] = [[], 0];
  }
  if (run.length > 0) yield run;
}

/** Each column is one array. Bytes go as one binary parameter with offsets, since an array of them would be hex text. */
function relationOf(columns: Columns, rows: readonly Row[]): { sql: string; parameters: unknown[] } {
  const parameters: unknown[] = [];
  const bind = (value: unknown, type: string): string => `$${parameters.push(value)}::${type}`;
  const arrays = new Map<string, string>();
  const selected = Object.entries(columns).map(([name, type], index) => {
    const values = rows.map((row) => row[index] ?? null);
    if (type !== 'bytea') {
      arrays.set(name, bind(values, `${type}[]`));
      return name;
    }
    let end = 1;
    const starts = values.map((value) => {
      end += bytesOf(value);
      return value === null ? null : end - bytesOf(value);
    });
    arrays.set(`${name}_start`, bind(starts, 'integer[]')).set(`${name}_size`, bind(values.map(bytesOf), 'integer[]'));
    const joined = bind(Buffer.concat(values.filter((value) => value instanceof Uint8Array)), 'bytea');
    return `substr(${joined}, ${name}_start, ${name}_size) AS ${name}`;
  });
  const source = `unnest(${[...arrays.values()].join(', ')}) AS source (${[...arrays.keys()].join(', ')})`;
  return { sql: `SELECT ${selected.join(', ')} FROM ${source}`, parameters };
}

/** Runs a statement that reads the rows as the table `given`. With no rows it does nothing. */
export async function withRows<Result>(
  query: Query,
  columns: Columns,
  rows: Iterable<Row>,
  statement: string,
): Promise<Result[]> {
  const results: Result[][] = [];
  for (const run of runsOf(rows)) {
    const { sql, parameters } = relationOf(columns, run);
    results.push(await query<Result>(`WITH given AS (${sql}) ${statement}`, ...parameters));
  }
  return results.flat();
}

export async function insert(
  query: Query,
  table: string,
  columns: Columns,
  rows: Iterable<Row>,
  onConflict = '',
): Promise<void> {
  await withRows(
    query,
    columns,
    rows,
    `INSERT INTO ${table} (${Object.keys(columns).join(', ')}) SELECT * FROM given ${onConflict}`,
  );
}

/** Makes the rows of each key, in the first column, those that are given. */
export async function replace(
  query: Query,
  table: string,
  columns: Columns,
  rowsByKey: ReadonlyMap<string, readonly Row[]>,
): Promise<void> {
  if (rowsByKey.size === 0) return;
  await query(`DELETE FROM ${table} WHERE ${Object.keys(columns)[0]} = ANY($1)`, [...rowsByKey.keys()]);
  await insert(query, table, columns, [...rowsByKey.values()].flat());
}
