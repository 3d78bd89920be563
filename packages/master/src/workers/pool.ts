// A template can loop, block or run commands, and presence must not wait for it. So pillars, reactions and
// orchestrations run in worker processes, each of which has one task at a time. Short tasks share a pool that grows
// when its queue has had to wait. A task that may take hours gets a process of its own.
import { type ChildProcess, fork } from 'node:child_process';
import { availableParallelism, hostname } from 'node:os';
import { type Logger, type MasterConfig, ownProcessEnvironment } from '@muster/config';
import { killProcessTree } from '@muster/host';
import { decode, encode, MESSAGE_LIMITS } from '@muster/protocol';
import { type Dict, dict, MusterError, messageOf, str, type Value } from '@muster/values';
import { type WorkerTask, workerMessage } from './messages.ts';

export const POOL_SIZE = Math.max(4, availableParallelism());
/** With every worker waiting for a nested task, this many levels of them still have room. */
const NESTED_LEVELS = 3;
const ANSWER_LIMITS = { ...MESSAGE_LIMITS, bytes: 3 * MESSAGE_LIMITS.bytes };
/** A worker is tens of megabytes, so another starts only when the queue has had to wait this long. */
const PATIENCE_MS = 250;
const IDLE_MS = 120_000;
const MAX_ALONE = 200;

interface Waiting {
  readonly task: WorkerTask;
  resolve(result: Value): void;
  reject(error: Error): void;
}

interface Worker {
  readonly child: ChildProcess;
  /** It has one task, of any length, and then ends. */
  readonly isAlone: boolean;
  current?: Waiting | undefined;
  timer?: NodeJS.Timeout;
}

/** The name under which the master runs its own jobs. */
export function ownId({ id }: Pick<MasterConfig, 'id'>): string {
  return id ?? `${hostname()}_master`;
}

/** The options with which the master's own processes act as a minion that has its trees. */
export function ownOpts(config: MasterConfig): Dict {
  return new Map([...config.opts, ...dict({ id: ownId(config), file_client: 'local' })]);
}

export class WorkerPool {
  readonly #workers = new Set<Worker>();
  readonly #lone = new Set<Worker>();
  readonly #queue: Waiting[] = [];
  #nested = 0;
  #growth: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(
    private readonly program: string,
    private readonly config: MasterConfig,
    private readonly log: Logger,
    /** Workers read the copies of git remotes, and do not fetch them. */
    private readonly treesReady: () => Promise<unknown>,
  ) {}

  /** For short work. `opts` are laid over the master's. Rejects with the code `WORK_FAILED`. */
  async perform(task: Partial<WorkerTask>): Promise<Value> {
    await this.treesReady();
    return new Promise((resolve, reject) => {
      this.#queue.push({ task: this.#completed(task), resolve, reject });
      this.#dispatch();
    });
  }

  /** The same for work that a worker may be waiting for. The pool grows for it, since it could not drain otherwise. */
  async performNested(task: Partial<WorkerTask>): Promise<Value> {
    this.#nested++;
    return this.perform(task).finally(() => this.#nested--);
  }

  /** The same for work that may take hours, such as an orchestration. */
  async performAlone(task: Partial<WorkerTask>): Promise<Value> {
    await this.treesReady();
    return new Promise((resolve, reject) => {
      if (this.#closed) return;
      if (this.#lone.size >= MAX_ALONE)
        throw new MusterError('LIMIT_EXCEEDED', `${MAX_ALONE} runners have processes already`);
      this.#assign(this.#start(true), { task: this.#completed(task), resolve, reject });
    });
  }

  #completed(task: Partial<WorkerTask>): WorkerTask {
    return { ...task, opts: new Map([...ownOpts(this.config), ...(task.opts ?? [])]) };
  }

  #assign(worker: Worker, waiting: Waiting): void {
    worker.current = waiting;
    // A failure to send shows as the worker's exit.
    if (worker.child.connected) worker.child.send(encode(waiting.task), () => {});
  }

  /** What was being compiled gets no answer, and its minion asks the next master. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#growth);
    for (const worker of [...this.#workers, ...this.#lone]) this.#discard(worker);
  }

  #dispatch(): void {
    if (this.#closed) return;
    if (this.#workers.size === 0 && this.#queue.length > 0) this.#start();
    for (const worker of this.#workers) {
      const next = worker.current ? undefined : this.#queue.shift();
      if (!next) continue;
      const seconds = this.config.pillar_timeout;
      this.#after(worker, seconds * 1000, `it took more than pillar_timeout (${seconds} s)`);
      this.#assign(worker, next);
    }
    const limit = POOL_SIZE + Math.min(this.#nested, NESTED_LEVELS * POOL_SIZE);
    if (this.#queue.length === 0 || this.#workers.size >= limit) return;
    this.#growth ??= setTimeout(() => {
      this.#growth = undefined;
      if (this.#queue.length > 0) this.#start();
      this.#dispatch();
    }, PATIENCE_MS);
  }

  #start(isAlone = false): Worker {
    const child = fork(this.program, [], {
      env: ownProcessEnvironment(),
      serialization: 'advanced',
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const worker: Worker = { child, isAlone };
    (isAlone ? this.#lone : this.#workers).add(worker);
    child.on('error', (error) => this.#end(worker, `its process failed: ${messageOf(error)}`));
    child.on('exit', (code, signal) => this.#end(worker, `its process ended with ${signal ?? `code ${code}`}`));
    child.on('message', (message: Uint8Array) => {
      const { result = null, error, log } = workerMessage.read(decode(message, ANSWER_LIMITS));
      if (log) this.log[log.level]({ minion: str(worker.current?.task.opts.get('id') ?? '') }, log.message);
      if (log || !this.#isLive(worker)) return;
      if (error === undefined) worker.current?.resolve(result);
      else worker.current?.reject(new MusterError('WORK_FAILED', error));
      worker.current = undefined;
      // It ends by itself, and leaves alone what it has started in the background.
      if (isAlone && this.#lone.delete(worker)) child.disconnect();
      else this.#after(worker, IDLE_MS, 'it was idle');
      this.#dispatch();
    });
    return worker;
  }

  #isLive(worker: Worker): boolean {
    return this.#workers.has(worker) || this.#lone.has(worker);
  }

  #after(worker: Worker, ms: number, reason: string): void {
    clearTimeout(worker.timer);
    worker.timer = setTimeout(() => this.#end(worker, reason), ms);
  }

  #end(worker: Worker, reason: string): void {
    if (!this.#isLive(worker)) return;
    this.#discard(worker);
    worker.current?.reject(new MusterError('WORK_FAILED', reason));
    this.#dispatch();
  }

  #discard(worker: Worker): void {
    this.#workers.delete(worker);
    this.#lone.delete(worker);
    clearTimeout(worker.timer);
    if (worker.child.pid !== undefined) killProcessTree(worker.child.pid, 'SIGKILL');
  }
}
