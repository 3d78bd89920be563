import type { Logger } from '@muster/config';
import { ExecutionError } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { ArgumentError, type Dict, dict, messageOf, type Plain, t, toValue, type Value } from '@muster/values';
import { Mirror } from './mirror.ts';
import { type Interpreter, PythonProcess } from './process.ts';
import { fromWire, toWire, type Wire } from './wire.ts';

/** What Python may ask while it serves a request, by name. */
export type Answers = Readonly<Record<string, (details: Dict) => Plain | Promise<Plain>>>;

export type SaltMinionRequest = 'open' | 'call' | 'pillar' | 'tops' | 'envs' | 'listing' | 'facts' | 'read';

export interface Request {
  /** A method of `Server` in server.py, or of the one in borrowing/server.py. */
  readonly name:
    | 'begin_sync'
    | 'describe'
    | 'end_sync'
    | 'call'
    | 'hook'
    | 'state'
    | 'grains'
    | 'render'
    | 'borrow'
    | 'stage'
    | SaltMinionRequest;
  readonly details: Dict;
  /** Whose grains, pillar and options Python is to have. */
  readonly runtime?: MinionRuntime;
  readonly answers: Answers;
  readonly timeoutMs?: number;
}

interface OpenRequest extends Request {
  resolve(value: Value): void;
  reject(error: Error): void;
}

type Question = { id: number; ask: string; within: number; details: Wire };
type Reply = { id: number; value: Wire } | { id: number; error: string; wrongArguments: boolean };
type Message = Question | Reply | { log: keyof Logger; logger: string; text: string };

/** The conversation with one Python process. Requests nest: answering a question may take another request. */
export class PythonHost {
  readonly #log: Logger;
  readonly #process: PythonProcess;
  readonly #open = new Map<number, OpenRequest>();
  readonly #mirror: Mirror;
  #requests = 0;
  #hasEnded = false;

  constructor(interpreter: Interpreter, log: Logger, mirror = new Mirror()) {
    this.#log = log;
    this.#mirror = mirror;
    this.#process = new PythonProcess(interpreter, log, {
      line: (text) =>
        void this.#receive(text).catch((error) =>
          this.#abort(`${interpreter.name} sent nonsense: ${messageOf(error)}`),
        ),
      ended: (reason) => this.end(reason),
    });
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  get isIdle(): boolean {
    return this.#open.size === 0;
  }

  async request(request: Request): Promise<Value> {
    const { name, details, runtime, timeoutMs } = request;
    const id = ++this.#requests;
    // A pillar that is being compiled grows in place.
    if (name === 'render' || name === 'stage') this.#mirror.resend('pillar');
    const timer =
      timeoutMs &&
      setTimeout(() => this.#abort(`it took more than custom_module_timeout (${timeoutMs / 1000} s)`), timeoutMs);
    try {
      this.#process.setBusy(true);
      return await new Promise((resolve, reject) => {
        this.#open.set(id, { ...request, resolve, reject });
        this.#send({ id, request: name, details: toWire(details) }, runtime);
      });
    } finally {
      clearTimeout(timer);
      this.#open.delete(id);
      this.#process.setBusy(this.#open.size > 0);
    }
  }

  end(reason: string): void {
    this.#hasEnded = true;
    this.#process.close();
    for (const { reject } of this.#open.values()) reject(new ExecutionError(reason));
  }

  #abort(reason: string): void {
    this.#process.kill();
    this.end(reason);
  }

  #send(message: object, runtime: MinionRuntime | undefined): void {
    const news = runtime ? this.#mirror.news(runtime) : dict({ environment: {} });
    this.#process.send(JSON.stringify({ ...message, shared: toWire(news) }));
  }

  async #receive(text: string): Promise<void> {
    const message: Message = JSON.parse(text);
    if ('log' in message) return this.#log[message.log]({ logger: message.logger }, message.text);
    if ('ask' in message) return this.#answer(message);
    const request = this.#open.get(message.id);
    if ('value' in message) request?.resolve(fromWire(message.value));
    else request?.reject(message.wrongArguments ? new ArgumentError(message.error) : new ExecutionError(message.error));
  }

  async #answer({ id, ask, within, details }: Question): Promise<void> {
    const request = this.#open.get(within);
    if (!request) throw new ExecutionError('a question outside any call');
    try {
      const answer = request.answers[ask];
      if (!answer) throw new ExecutionError('states can be called only while a state runs');
      this.#send({ id, value: toWire(toValue(await answer(t.dict.read(fromWire(details))))) }, request.runtime);
    } catch (error) {
      this.#send({ id, error: messageOf(error) }, request.runtime);
    }
  }
}
