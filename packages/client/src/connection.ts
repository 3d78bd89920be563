import { setMaxListeners } from 'node:events';
import {
  BACKOFF,
  connectLocal,
  controlMethods,
  type Greeting,
  isNobodyListening,
  type LocalConnection,
  type ParamsOf,
  pause,
  type ResultOf,
  retryDelay,
  unlessAborted,
  userMethods,
} from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';

const METHODS = { ...controlMethods, ...userMethods };
type Methods = typeof METHODS;

function unavailable(message: string, cause: unknown): MusterError {
  return new MusterError('MASTER_UNAVAILABLE', message, { cause });
}

/** The master or its store is away, and may be back soon. */
export function isOutage(error: unknown): boolean {
  return codeOf(error) === 'MASTER_UNAVAILABLE' || codeOf(error) === 'STORE_UNAVAILABLE';
}

/** Unique without `node:crypto`, whose loading would slow every command's start. It need not be secret. */
export function newIdempotencyKey(): string {
  const digits = (): string => Math.random().toString(36).slice(2);
  return `${Date.now().toString(36)}-${digits()}${digits()}`;
}

function isAnswerLost(error: unknown): boolean {
  return error instanceof MusterError && codeOf(error.cause) === 'CONNECTION_CLOSED';
}

/** The master's local socket, opened again whenever it has closed. */
export class MasterConnection {
  #opening: Promise<LocalConnection<Methods>> | undefined;
  readonly #closed = new AbortController();

  constructor(
    private readonly path: string,
    private readonly patienceMs: number,
    /** For the socket that is open to every user. It is repeated on each new connection. */
    private greeting?: Greeting,
  ) {
    setMaxListeners(0, this.#closed.signal);
  }

  /** The token that the greeting asked for, or that it gave. */
  get token(): string | undefined {
    return this.greeting?.token;
  }

  async #connect(): Promise<LocalConnection<Methods>> {
    const connection = await connectLocal(this.path, METHODS);
    try {
      const { token } = this.greeting ? await connection.call('user.greet', this.greeting) : {};
      // A password may be good only once.
      if (token !== undefined) this.greeting = { token };
      return connection;
    } catch (error) {
      connection.close();
      if (codeOf(error) !== 'CONNECTION_CLOSED') throw error;
      throw unavailable('The master has stopped, or this user has too many connections to it', undefined);
    }
  }

  async open(): Promise<LocalConnection<Methods>> {
    if (this.#closed.signal.aborted) throw new MusterError('CLIENT_CLOSED', 'The client has been closed');
    this.#opening ??= this.#connect();
    const opening = this.#opening;
    try {
      const connection = await opening;
      if (connection.isOpen) return connection;
    } catch (error) {
      if (this.#opening === opening) this.#opening = undefined;
      const doubt = this.greeting ? ', or it was started without publisher_acl and external_auth' : '';
      if (isNobodyListening(error))
        throw unavailable(`No master is running${doubt}: nothing listens on ${this.path}`, error);
      if (codeOf(error) !== 'EACCES') throw error;
      const denial = this.greeting
        ? `This user may not enter the folders that lead to ${this.path}`
        : `Only root and the master's own user may open ${this.path}`;
      throw new MusterError('PERMISSION_DENIED', denial);
    }
    if (this.#opening === opening) this.#opening = undefined;
    return this.open();
  }

  /** Sent once, since the master may have acted on a request whose answer was lost. */
  async call<Name extends keyof Methods>(
    name: Name,
    params: ParamsOf<Methods[Name]>,
  ): Promise<ResultOf<Methods[Name]>> {
    try {
      return await (await this.open()).call(name, params);
    } catch (error) {
      if (codeOf(error) !== 'CONNECTION_CLOSED') throw error;
      throw unavailable('The master stopped before it answered, and may or may not have acted', error);
    }
  }

  /**
   * Starts a job. If the request has an idempotency key and its answer is lost, it is repeated once the master is back,
   * which then gives the first job if there was one. The signal ends that wait.
   */
  async start<Name extends 'jobs.publish' | 'rollouts.start' | 'plans.apply' | 'runners.run' | 'wheel.run'>(
    name: Name,
    params: ParamsOf<Methods[Name]> & { readonly idempotency_key?: string | undefined },
    signal: AbortSignal = this.#closed.signal,
  ): Promise<ResultOf<Methods[Name]>> {
    const key = params.idempotency_key;
    let giveUpAt: number | undefined;
    for (let failures = 0; ; failures++) {
      try {
        return await this.call(name, params);
      } catch (error) {
        const isInDoubt = giveUpAt === undefined ? isAnswerLost(error) : isOutage(error) || this.#closed.signal.aborted;
        if (key === undefined || !isInDoubt) throw error;
        giveUpAt ??= performance.now() + this.patienceMs;
        await pause(retryDelay(BACKOFF.reconnect, failures), signal);
        if (!signal.aborted && !this.#closed.signal.aborted && performance.now() < giveUpAt) continue;
        const advice = `To start it at most once, repeat the request with the idempotency key ${key}`;
        throw unavailable(
          `The master stopped before it answered, so the job may or may not have started. ${advice}`,
          error,
        );
      }
    }
  }

  /** For reads, which are safe to repeat: waits for a master that restarts. Gives nothing once aborted or closed. */
  async read<Name extends 'jobs.read' | 'events.read' | 'rollouts.read' | 'rollouts.turns'>(
    name: Name,
    params: ParamsOf<Methods[Name]>,
    signal: AbortSignal = this.#closed.signal,
  ): Promise<ResultOf<Methods[Name]> | undefined> {
    let giveUpAt: number | undefined;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        return await unlessAborted(this.call(name, params), signal);
      } catch (error) {
        if (this.#closed.signal.aborted) break;
        giveUpAt ??= performance.now() + this.patienceMs;
        if (!isOutage(error) || performance.now() >= giveUpAt) throw error;
        await pause(retryDelay(BACKOFF.reconnect, failures), signal);
      }
    }
    return undefined;
  }

  close(): void {
    this.#closed.abort();
    this.#opening?.then(
      (connection) => connection.close(),
      () => {},
    );
  }
}
