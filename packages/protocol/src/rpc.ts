import { codeOf, MusterError, messageOf, type Plain, type Schema, t, type Value } from '@muster/values';
import { decode, encode } from './codec.ts';
import { Encoded } from './encoded.ts';
import { scan } from './scan.ts';

export interface Method<Params, Result> {
  readonly params: Schema<Params>;
  readonly result: Schema<Result>;
}

export function method<Params, Result>(params: Schema<Params>, result: Schema<Result>): Method<Params, Result> {
  return { params, result };
}

export type MethodTable = Record<string, Method<unknown, unknown>>;
export type ParamsOf<M> = M extends Method<infer Params, unknown> ? Params : never;
export type ResultOf<M> = M extends Method<unknown, infer Result> ? Result : never;

export type Handlers<Table extends MethodTable, Context = unknown, Other = never> = {
  [Name in keyof Table]: (
    params: ParamsOf<Table[Name]>,
    context: Context,
    /** Says that the caller is in no hurry for this result. Absent where answers never wait. */
    letAnswerWait?: () => void,
  ) => ResultOf<Table[Name]> | Other | Promise<ResultOf<Table[Name]> | Other>;
};

export interface Caller<Table extends MethodTable> {
  call<Name extends keyof Table & string>(name: Name, params: ParamsOf<Table[Name]>): Promise<ResultOf<Table[Name]>>;
}

const request = t.record({ id: t.int.optional(), method: t.string, params: t.any });
const response = t.record({
  id: t.int,
  result: t.any.default(null),
  error: t.record({ code: t.string, message: t.string }).optional(),
});

/** The sender applies the receiver's limits, so that an oversized message fails alone and not with its connection. */
export function encodeWithinLimits(message: Plain): Buffer {
  const bytes = encode(message);
  scan(bytes);
  return bytes;
}

interface WaitingCall {
  readonly schema: Schema<unknown> | undefined;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class RpcClient<Table extends MethodTable> implements Caller<Table> {
  readonly #waiting = new Map<number, WaitingCall>();
  #lastId = 0;
  #failure: Error | undefined;

  constructor(
    private readonly table: Table,
    private readonly send: (message: Buffer) => void,
  ) {}

  async call<Name extends keyof Table & string>(
    name: Name,
    params: ParamsOf<Table[Name]>,
  ): Promise<ResultOf<Table[Name]>> {
    if (this.#failure) throw this.#failure;
    const id = ++this.#lastId;
    const message = encodeWithinLimits({ id, method: name, params: params as Plain });
    // Not awaited here, which would keep the parameters and their encoding in memory until the answer.
    return new Promise<ResultOf<Table[Name]>>((resolve, reject) => {
      this.#waiting.set(id, { schema: this.table[name]?.result, resolve, reject });
      this.send(message);
    });
  }

  /** A call that gets no answer. */
  notify<Name extends keyof Table & string>(name: Name, params: ParamsOf<Table[Name]>): void {
    if (!this.#failure) this.send(encodeWithinLimits({ method: name, params: params as Plain }));
  }

  receive(message: Buffer): void {
    const { id, result, error } = response.read(decode(message));
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    try {
      if (error) waiting?.reject(MusterError.relayed(error.code, error.message));
      else waiting?.resolve(waiting.schema?.read(result));
    } catch (misfit) {
      waiting?.reject(misfit);
    }
  }

  /** Rejects every call that waits, and every later one. */
  fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
    this.#waiting.clear();
  }
}

export interface Service<Table extends MethodTable, Context> {
  readonly table: Table;
  /** A handler that gives its result encoded has seen to the limits on a message. */
  readonly handlers: NoInfer<Handlers<Table, Context, Encoded>>;
  /** Is waited for ahead of each handler. */
  readonly before?: (() => Promise<void>) | undefined;
  /** Hears of errors that are faults of ours, not of the request. */
  readonly onFault: (error: unknown, method: string) => void;
}

/** Answers a request. It throws at once for one that is malformed; a method's own failure goes into the reply. */
export type Responder<Context> = (
  message: Buffer,
  context: Context,
  letAnswerWait?: () => void,
) => Promise<Buffer | undefined>;

/** The one gate: only what the table names can be called, and only with parameters that fit its schema. */
export function responderFor<Table extends MethodTable, Context>({
  table,
  handlers,
  before,
  onFault,
}: Service<Table, Context>): Responder<Context> {
  async function answer(id: number | undefined, name: string, params: Value, context: Context, letWait?: () => void) {
    try {
      const row = Object.hasOwn(table, name) ? table[name] : undefined;
      if (!row) throw new MusterError('UNKNOWN_METHOD', `There is no method ${name} for this peer`);
      const handler = handlers[name] as (params: unknown, context: Context, letWait?: () => void) => unknown;
      if (before) await before();
      const result = (await handler(row.params.read(params), context, letWait)) as Plain | Encoded;
      if (id === undefined) return undefined;
      return result instanceof Encoded ? Encoded.record({ id, result }).toBuffer() : encodeWithinLimits({ id, result });
    } catch (error) {
      if (!(error instanceof MusterError)) onFault(error, name);
      const failure = { code: codeOf(error) ?? 'INTERNAL', message: messageOf(error) };
      return id === undefined ? undefined : encode({ id, error: failure });
    }
  }
  return (message, context, letAnswerWait) => {
    const { id, method: name, params } = request.read(decode(message));
    return answer(id, name, params, context, letAnswerWait);
  };
}

/** Calls a responder of this process as a peer would, so that the call meets the same schemas and limits. */
export function callerOf<Table extends MethodTable, Context>(
  table: Table,
  respond: Responder<Context>,
  context: Context,
): Caller<Table> {
  const rpc: RpcClient<Table> = new RpcClient(table, (message) => {
    void respond(message, context).then((reply) => reply && rpc.receive(reply));
  });
  return rpc;
}

/** Handlers that pass every method of a table on to another peer. */
export function forwarding<Table extends MethodTable>(table: Table, peer: NoInfer<Caller<Table>>): Handlers<Table> {
  const forward = (name: keyof Table & string) => (params: ParamsOf<Table[typeof name]>) => peer.call(name, params);
  return Object.fromEntries(Object.keys(table).map((name) => [name, forward(name)])) as unknown as Handlers<Table>;
}
