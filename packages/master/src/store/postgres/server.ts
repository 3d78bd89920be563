import { Socket } from 'node:net';
import { MusterError, messageOf } from '@muster/values';
import pg from 'pg';
import { fromStored, toStored } from '../text.ts';
import { isSocket, type Link, nameOf } from './link/link.ts';
import { findServer, needsAPerson, openSession, type SearchParts, withinTime } from './link/search.ts';
import { type Route, Session } from './link/session.ts';
import { tcpTuner } from './link/tcp.ts';
import { tlsOptions } from './link/tls.ts';
import { checkSessionIsOwn, settle } from './session-settings.ts';

const POOL_SIZE = 4;
/** For a read on a connection that has died in silence while the others live. */
const READ_TIMEOUT_MS = 120_000;
const INT8 = 20;
const TEXT = 25;

/** Runs one statement with parameters, or several without. Gives the rows of the last. */
export type Query = <Row>(sql: string, ...parameters: unknown[]) => Promise<Row[]>;

function parserFor(oid: number): (text: string) => unknown {
  if (oid === INT8) return Number;
  return oid === TEXT ? fromStored : pg.types.getTypeParser(oid);
}

/** The same route with its certificates read again, since they are renewed while a master runs. */
function renewed(route: Route): Route {
  try {
    return { ...route, tls: route.tls && tlsOptions(route.link, route.host) };
  } catch {
    // A file may be half written, and those that were read before have worked.
    return route;
  }
}

/**
 * All of one master's connections to PostgreSQL. The first finds the server, and the others go to the same address, so that
 * no read comes from another host than the writes went to. They end together, and none is ever opened again.
 */
export class Server {
  readonly ended: Promise<Error>;
  readonly #pool: pg.Pool;
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Set<(reason: Error) => void>();
  readonly #ending = new AbortController();
  readonly #parts: SearchParts;
  #tune: (socket: Socket) => void = () => {};
  #route: Route | undefined;
  #reason: Error | undefined;

  /**
   * The database drops a session of ours that has been silent for `silenceMs`, and with it all that it has locked. Each
   * address has `connectMs` to answer, unless the link has a `connect_timeout`.
   */
  constructor(
    private readonly link: Link,
    readonly silenceMs: number,
    connectMs = silenceMs,
  ) {
    const seconds = Number(link.parameters.connect_timeout ?? 0);
    this.#parts = {
      // libpq waits at least 2 s. Without a limit it waits for ever, where a master has to move on.
      timeoutMs: seconds > 0 ? Math.max(2, seconds) * 1000 : connectMs,
      signal: this.#ending.signal,
      types: { getTypeParser: parserFor },
      newSocket: (route) => this.#newSocket(route),
    };
    const routeNow = (): Route => renewed(this.#route as Route);
    const parts = { ...this.#parts, query_timeout: READ_TIMEOUT_MS };
    this.#pool = new pg.Pool({
      Client: class extends Session {
        constructor() {
          super(routeNow(), parts);
        }
      },
      async onConnect(client) {
        const session = client as Session;
        session.authentication.checkOutcome();
        await settle(session, silenceMs);
      },
      max: POOL_SIZE,
      // The pool also applies it to waiting for a turn.
      connectionTimeoutMillis: READ_TIMEOUT_MS,
      allowExitOnIdle: true,
    });
    // The query that it concerns fails too, and the pool drops the connection.
    this.#pool.on('error', () => {});
    this.ended = new Promise((resolve) => this.#waiting.add(resolve));
  }

  /** The host that was found, or until then all of them. Without the login. */
  get place(): string {
    return `${(this.#route ? [this.#route.host] : this.link.hosts).map(nameOf).join()}/${this.link.dbname}`;
  }

  get usesTls(): boolean {
    return this.#route?.tls !== undefined;
  }

  get isEnded(): boolean {
    return this.#reason !== undefined;
  }

  /** A connection whose loss ends them all. Its queries must not overlap. Reads need one to have been made. */
  async connect(onNotification?: (payload: string) => void): Promise<Query> {
    const client = await this.#guarded(async () => {
      const session = await (this.#route ? this.#another() : this.#first());
      await withinTime(this.#parts.timeoutMs, settle(session, this.silenceMs));
      return session;
    });
    client.on('error', (error) => this.end(error));
    client.on('notification', ({ payload = '' }) => onNotification?.(payload));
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
    this.#ending.abort();
    this.#pool.end().catch(() => {});
    for (const socket of this.#sockets) socket.destroy();
  }

  async #first(): Promise<Session> {
    this.#tune = await tcpTuner(this.link.parameters, this.silenceMs);
    const session = await findServer(this.link, this.#parts);
    this.#route = session.route;
    await withinTime(
      2 * this.#parts.timeoutMs,
      checkSessionIsOwn(session, () => this.#another()),
    );
    return session;
  }

  #another(): Promise<Session> {
    return openSession(this.#route as Route, 'any', this.#parts);
  }

  #newSocket({ host }: Route): Socket {
    const socket = new Socket();
    if (!isSocket(host)) socket.once('connect', () => this.#tune(socket));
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
    const why = messageOf(cause);
    return needsAPerson(cause)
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
