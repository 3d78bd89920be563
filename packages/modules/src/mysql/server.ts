import { complaintOf, ExecutionError, encodeText, type StartTool, tryQuery, tryTool, withScratch } from '@muster/host';
import { type MinionRuntime, moot, type Observer, settingOf, textList, unsupported, unused } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';

const optional = t.text.optional();

const STANDING_FLAGS = ['multi_statements', 'multi_results'];

export const connectionParameters = {
  connection_host: optional.about('Like the others, this falls back on the setting mysql.host.'),
  connection_port: optional,
  connection_user: optional,
  connection_pass: optional.secret(),
  connection_unix_socket: optional,
  connection_default_file: optional,
  connection_db: optional,
  connection_default_group: unsupported('client'),
  connection_charset: moot('The connection always uses utf8mb4, which holds all text.'),
  client_flags: textList
    .refined(`some of ${STANDING_FLAGS.join(', ')}`, (names) =>
      names.every((name) => STANDING_FLAGS.includes(name)) ? names : undefined,
    )
    .optional()
    .about('Several statements are always allowed. Other flags are not supported.'),
  connection_use_unicode: unused,
};

export type Connection = Partial<InferFields<typeof connectionParameters>>;

export type QueryResult =
  { 'rows affected': number } | { 'rows returned': number; columns: string[]; results: string[][] };

/** The server or its client is not there, which an earlier state may be about to change. */
export class NoServerError extends ExecutionError {}

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', 0: '\0' };

export function identifier(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&').replaceAll('\0', '\\0')}'`;
}

export function account(user: string, host: string): string {
  return `${literal(user)}@${literal(host)}`;
}

/** Our own literals count on backslashes being escapes. */
function scriptOf(statements: readonly string[]): string {
  return ["SET sql_mode = ''", ...statements, ''].join(';\n');
}

/**
 * The command-line client. Statements go to its input and the password into a private file. The methods that may
 * change something take the runtime that acts.
 */
export class Mysql {
  constructor(
    private readonly runtime: Observer,
    readonly connection: Connection,
  ) {}

  as(user: string, password: string): Mysql {
    return new Mysql(this.runtime, {
      ...this.connection,
      connection_user: user,
      connection_pass: password,
      connection_db: '',
    });
  }

  #setting(key: 'host' | 'port' | 'user' | 'pass' | 'unix_socket' | 'default_file' | 'db'): string | undefined {
    // A file of options that the call names must not be overridden by the minion's settings.
    const general = this.connection.connection_default_file ? undefined : settingOf(this.runtime, `mysql.${key}`);
    const value = this.connection[`connection_${key}`] ?? general;
    return value === '' ? undefined : value;
  }

  #optionsFile(): string {
    const host = this.#setting('host');
    // The client would take a port as a wish for TCP, which Salt's driver never uses for localhost.
    const port = host && host !== 'localhost' ? this.#setting('port') : undefined;
    const options = {
      host,
      port,
      user: this.#setting('user'),
      password: this.#setting('pass'),
      socket: this.#setting('unix_socket'),
    };
    const quoted = (value: string): string =>
      `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`;
    const lines = Object.entries(options).flatMap(([key, value]) =>
      value === undefined ? [] : [`${key}=${quoted(value)}`],
    );
    // The last value counts, and with --defaults-file no other file is read.
    const included = [this.#setting('default_file') ?? []].flat().map((path) => `!include ${path}`);
    return [...included, '[client]', ...lines, ''].join('\n');
  }

  /** The first row has the names of the columns. `sql` is run as it is, under the server's own SQL mode. */
  async #table(start: StartTool, sql: string, database = this.#setting('db')): Promise<string[][]> {
    const program = ['mariadb', 'mysql'].find(this.runtime.host.hasTool);
    if (!program) throw new NoServerError('neither mariadb nor mysql is installed');
    const result = await withScratch(undefined, (write) => {
      // A password in ~/.my.cnf would override one in an extra file.
      const isComplete = this.#setting('pass') !== undefined || this.#setting('default_file') !== undefined;
      const file = `--defaults-${isComplete ? '' : 'extra-'}file=${write('my.cnf', this.#optionsFile())}`;
      const options = [
        '--batch',
        '--binary-mode',
        '--connect-timeout=30',
        '--default-character-set=utf8mb4',
        ...(database ? [`--database=${database}`] : []),
      ];
      return start([program, file, ...options], { stdin: encodeText(`${sql}\n`), user: '' });
    });
    if (result.retcode !== 0) {
      // The client repeats a statement that fails, and that may hold a password.
      const complaint = /^ERROR .*/m.exec(result.stderr)?.[0] ?? complaintOf(result);
      throw new (/^ERROR 200[23]/.test(complaint) ? NoServerError : ExecutionError)(complaint);
    }
    const unescaped = (field: string): string =>
      field.replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter);
    return result.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => line.split('\t').map(unescaped));
  }

  /** Runs the user's SQL. Gives the rows that it selects, or else how many its last statement changed. */
  async query(acting: MinionRuntime, sql: string, database: string): Promise<QueryResult> {
    const delimiter = [...sql.matchAll(/^[ \t]*delimiter[ \t]+(\S+)/gim)].at(-1)?.[1] ?? ';';
    const start: StartTool = (argv, options) => tryTool(acting, argv, options);
    const table = await this.#table(start, `${sql}\n${delimiter}\nSELECT ROW_COUNT()`, database);
    const affected = Number(table.at(-1)?.[0]);
    const [columns = [], ...results] = table.slice(0, -2);
    return columns.length === 0 && affected >= 0
      ? { 'rows affected': affected }
      : { 'rows returned': results.length, columns, results };
  }

  /** Runs our own statements, up to the first that fails. */
  async execute(acting: MinionRuntime, statements: readonly string[]): Promise<void> {
    await this.#table((argv, options) => tryTool(acting, argv, options), scriptOf(statements));
  }

  /** For a statement of our own that only reads. */
  async rows(statement: string): Promise<string[][]> {
    return (await this.#table((argv, options) => tryQuery(this.runtime, argv, options), scriptOf([statement]))).slice(
      1,
    );
  }

  async column(statement: string): Promise<string[]> {
    return (await this.rows(statement)).map(([first = '']) => first);
  }

  async isMariaDb(): Promise<boolean> {
    return (await this.column('SELECT VERSION()')).join().includes('MariaDB');
  }

  async hasUser(user: string, host: string): Promise<boolean> {
    return (
      (await this.rows(`SELECT 1 FROM mysql.user WHERE User = ${literal(user)} AND Host = ${literal(host)}`)).length > 0
    );
  }
}
