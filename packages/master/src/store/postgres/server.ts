import { Socket } from 'node:net';
import { hostname } from 'node:os';
import { codeOf, MusterError, messageOf } from '@muster/values';
import pg from 'pg';
import { parseIntoClientConfig } from 'pg-connection-string';
import { fromStored, toStored } from '../text.ts';

const POOL_SIZE = 4;
/** For a read on a connection that has died in silence while the others live. */
const READ_TIMEOUT_MS = 120_000;
const INT8 = 20;
const TEXT = 25;

/** Wrong login, no such database, no permission: waiting does not mend these. */
const NEEDS_A_PERSON = /^(28...|3D000|42501)$|CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** Runs one statement with parameters, or several without. Gives the rows of the last. */
export type Query = <Row>(sql: string, ...parameters: unknown[]) => Promise<Row[]>;

function parserFor(oid: number): (text: string) => unknown {
  if (oid === INT8) return Number;
  return oid === TEXT ? fromStored : pg.types.getTypeParser(oid);
}

function readUrl(url: string): pg.ClientConfig {
  try {
    return parseIntoClientConfig(url);
  } catch (cause) {
    // The URL itself may hold a password.
    throw new MusterError('STORE_UNUSABLE', `The URL in the option store cannot be used: ${messageOf(cause)}`);
  }
}

/** All of one master's connections to PostgreSQL. They end together, and none is ever opened again. */
export class Server {
  /** Without the login. */
  readonly place: string;
  readonly ended: Promise<Error>;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Set<(reason: Error) => void>();
  #reason: Error | undefined;

  /** The database drops a session of ours that has been silent for `silenceMs`, and with it all that it has locked. */
  constructor(
    url: string,
    readonly silenceMs: number,
  ) {
    const given = readUrl(url);
    const limit = Math.ceil(silenceMs);
    this.#config = {
      ...given,
      fallback_application_name: `muster ${hostname()}`,
      options: `${given.options ?? ''} -c search_path=muster -c jit=off -c bytea_output=hex -c default_transaction_isolation=read\\ committed -c idle_in_transaction_session_timeout=${limit} -c tcp_user_timeout=${4 * limit}`,
      connectionTimeoutMillis: silenceMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: silenceMs,
      types: { getTypeParser: parserFor },
      stream: () => this.#newSocket(),
    };
    const { host, port, database } = new pg.Client({ ...given });
    this.place = `${host}:${port}/${database}`;
    this.#pool = new pg.Pool({
      ...this.#config,
      max: POOL_SIZE,
      // The pool would also apply it to waiting for a turn.
      connectionTimeoutMillis: READ_TIMEOUT_MS,
      query_timeout: READ_TIMEOUT_MS,
      allowExitOnIdle: true,
    });
    // The query that it concerns fails too, and the pool drops the connection.
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
    this.ended = new Promise((resolve) => this.#waiting.add(resolve));
  }

  get isEnded(): boolean {
    return this.#reason !== undefined;
  }

  /** A connection whose loss ends them all. Its queries must not overlap. */
  async connect(onNotification?: (payload: string) => void): Promise<Query> {
    const client = new pg.Client(this.#config);
    client.on('error', (error) => this.end(error));
    client.on('notification', ({ payload = '' }) => onNotification?.(payload));
    await this.#guarded(() => client.connect());
    return this.#queryOn(client);
  }

  readonly read: Query = (sql, ...parameters) => this.#queryOn(this.#pool)(sql, ...parameters);

  async atOneMoment<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.#guarded(() => this.#pool.connect());
    const query = this.#queryOn(client);
    try {
      await query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
      return await work(query);
    } finally {
      // The answer need not wait for this.
      query('ROLLBACK').then(
        () => client.release(),
        () => client.release(true),
      );
    }
  }

  end(cause: unknown): void {
    if (this.#reason) return;
    this.#reason = this.#failure(cause);
    for (const reject of this.#waiting) reject(this.#reason);
    this.#pool.end().catch(() => {});
    for (const socket of this.#sockets) socket.destroy();
  }

  #newSocket(): Socket {
    const socket = new Socket();
    this.#sockets.add(socket);
    return socket.on('close', () => this.#sockets.delete(socket));
  }

  #queryOn(connection: pg.ClientBase | pg.Pool): Query {
    return async (sql, ...parameters) => {
      const results = await this.#guarded(() => connection.query(sql, parameters.map(toStored)));
      return [results].flat().at(-1)?.rows ?? [];
    };
  }

  #guarded<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#reason) throw this.#reason;
      this.#waiting.add(reject);
      work()
        .then(resolve, (cause) => reject(this.#failure(cause)))
        .finally(() => this.#waiting.delete(reject));
    });
  }

  #failure(cause: unknown): Error {
    if (cause instanceof MusterError) return cause;
    // A name with several addresses fails with no message of its own.
    const why = messageOf(cause) || codeOf(cause);
    return NEEDS_A_PERSON.test(codeOf(cause) ?? '')
      ? new MusterError('STORE_UNUSABLE', `PostgreSQL at ${this.place} cannot be used: ${why}`, { cause })
      : new MusterError('STORE_UNAVAILABLE', `PostgreSQL at ${this.place} is not available: ${why}`, { cause });
  }
}

export async function inTransaction<T>(query: Query, work: () => Promise<T>, begin: string): Promise<T> {
  try {
    await query(begin);
    const result = await work();
    await query('COMMIT');
    return result;
  } catch (error) {
    await query('ROLLBACK').catch(() => {});
    throw error;
  }
}
