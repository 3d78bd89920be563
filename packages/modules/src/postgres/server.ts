import { complaintOf, ExecutionError, type StartTool, tryQuery, tryTool } from '@muster/host';
import { type MinionRuntime, type Observer, settingOf } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';

export const connectionParameters = {
  user: t.text.optional().about('The system user that runs psql. By default postgres, for a local server.'),
  maintenance_db: t.text.optional().about('The database to connect to.'),
  db_user: t.text.optional(),
  db_password: t.text.secret().optional(),
  db_host: t.text.optional(),
  db_port: t.text.optional(),
};

export type Connection = Partial<InferFields<typeof connectionParameters>>;

/** The server, psql or its user is not there, which an earlier state may be about to change. */
export class NoServerError extends ExecutionError {}

const CONNECTION_FAILED = 2;

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The E form reads the same whatever `standard_conforming_strings` is. */
export function literal(text: string): string {
  return `E'${text.replace(/['\\]/g, '$&$&')}'`;
}

/**
 * psql. Statements go to its input and passwords into its environment, so neither is in the process list. The methods
 * that may change something take the runtime that acts.
 */
export class Postgres {
  constructor(
    private readonly runtime: Observer,
    private readonly connection: Connection,
  ) {}

  async #psql(start: StartTool, sql: string): Promise<string> {
    const { runtime, connection } = this;
    const setting = (key: string): string | undefined => settingOf(runtime, `postgres.${key}`) || undefined;
    const host = connection.db_host || setting('host');
    const password = connection.db_password || setting('pass');
    if (sql.includes('\0')) throw new ExecutionError('a statement cannot hold a null character');
    const env = {
      PGHOST: host,
      PGPORT: connection.db_port || setting('port'),
      PGUSER: connection.db_user || setting('user'),
      PGPASSWORD: password,
      PGDATABASE: connection.maintenance_db || setting('maintenance_db') || 'postgres',
      PGCLIENTENCODING: 'UTF8',
      PGCONNECT_TIMEOUT: '30',
    };
    const folder = setting('bins_dir');
    const argv = [folder ? `${folder}/psql` : 'psql', '-XqAtw', '-v', 'ON_ERROR_STOP=1', '-v', 'VERBOSITY=terse'];
    const user = connection.user || runtime.runas || (!host || host.startsWith('/') ? 'postgres' : undefined);
    const result = await start(argv, { user, env, stdin: sql }).catch((error) => {
      throw error instanceof ExecutionError ? new NoServerError(error.message) : error;
    });
    if (result.retcode === 0) return result.stdout;
    throw new (result.retcode === CONNECTION_FAILED ? NoServerError : ExecutionError)(complaintOf(result));
  }

  /** The output of SQL that only reads. */
  read(sql: string): Promise<string> {
    return this.#psql((argv, options) => tryQuery(this.runtime, argv, options), sql);
  }

  async rows<Row>(query: string): Promise<Row[]> {
    return JSON.parse(await this.read(`SELECT coalesce(json_agg(q), '[]') FROM (${query}) q`)) as Row[];
  }

  async row<Row>(query: string): Promise<Row | undefined> {
    return (await this.rows<Row>(query))[0];
  }

  /** The output of any SQL. */
  run(acting: MinionRuntime, sql: string): Promise<string> {
    return this.#psql((argv, options) => tryTool(acting, argv, options), sql);
  }

  async execute(acting: MinionRuntime, sql: string): Promise<void> {
    await this.run(acting, sql);
  }

  /** All of them, or none. */
  atomically(acting: MinionRuntime, statements: readonly string[]): Promise<void> {
    return this.execute(acting, ['BEGIN', ...statements, 'COMMIT'].join(';\n'));
  }
}
