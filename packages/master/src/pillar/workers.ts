import { type ChildProcess, fork } from 'node:child_process';
import { availableParallelism } from 'node:os';
import type { Logger } from '@muster/config';
import { killProcessTree } from '@muster/modules';
import { type CompiledPillar, decode, encode } from '@muster/protocol';
import { messageOf, str } from '@muster/values';
import { failedPillar, type PillarTask, workerMessage } from './messages.ts';

const MIN_POOL = 4;
/** A worker is tens of megabytes, so another starts only when the queue has had to wait this long. */
const PATIENCE_MS = 250;
const IDLE_MS = 120_000;

interface Waiting {
  readonly task: PillarTask;
  resolve(result: CompiledPillar): void;
}

interface Worker {
  readonly child: ChildProcess;
  current?: Waiting | undefined;
  timer?: NodeJS.Timeout;
}

/** Compiles pillar in other processes, since a template can loop, block or run commands, and presence must not wait. */
export class PillarWorkers {
  readonly #workers = new Set<Worker>();
  readonly #queue: Waiting[] = [];
  readonly #limit = Math.max(MIN_POOL, availableParallelism());
  #growth: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(
    private readonly program: string,
    private readonly timeoutMs: number,
    private readonly log: Logger,
  ) {}

  /** Never rejects: a failure is a pillar with `_errors`. */
  compile(task: PillarTask): Promise<CompiledPillar> {
    return new Promise((resolve) => {
      this.#queue.push({ task, resolve });
      this.#dispatch();
    });
  }

  /** What was being compiled gets no answer, and its minion asks the next master. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#growth);
    for (const worker of this.#workers) this.#discard(worker);
  }

  #dispatch(): void {
    if (this.#closed) return;
    if (this.#workers.size === 0 && this.#queue.length > 0) this.#start();
    for (const worker of this.#workers) {
      const next = worker.current ? undefined : this.#queue.shift();
      if (!next) continue;
      worker.current = next;
      this.#after(worker, this.timeoutMs, `it took more than pillar_timeout (${this.timeoutMs / 1000} s)`);
      // A failure to send shows as the worker's exit.
      if (worker.child.connected) worker.child.send(encode(next.task), () => {});
    }
    if (this.#queue.length === 0 || this.#workers.size >= this.#limit) return;
    this.#growth ??= setTimeout(() => {
      this.#growth = undefined;
      if (this.#queue.length > 0) this.#start();
      this.#dispatch();
    }, PATIENCE_MS);
  }

  #start(): void {
    const child = fork(this.program, [], {
      serialization: 'advanced',
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const worker: Worker = { child };
    this.#workers.add(worker);
    child.on('error', (error) => this.#end(worker, `its process failed: ${messageOf(error)}`));
    child.on('exit', (code, signal) => this.#end(worker, `its process ended with ${signal ?? `code ${code}`}`));
    child.on('message', (message: Uint8Array) => {
      const { result, log } = workerMessage.read(decode(message));
      if (log) this.log[log.level]({ minion: str(worker.current?.task.opts.get('id') ?? '') }, log.message);
      if (!result || !this.#workers.has(worker)) return;
      worker.current?.resolve(result);
      worker.current = undefined;
      this.#after(worker, IDLE_MS, 'it was idle');
      this.#dispatch();
    });
  }

  #after(worker: Worker, ms: number, reason: string): void {
    clearTimeout(worker.timer);
    worker.timer = setTimeout(() => this.#end(worker, reason), ms);
  }

  #end(worker: Worker, reason: string): void {
    if (!this.#workers.has(worker)) return;
    this.#discard(worker);
    if (worker.current) {
      this.log.error({ minion: str(worker.current.task.opts.get('id') ?? '') }, `A pillar was not compiled: ${reason}`);
      worker.current.resolve(failedPillar(reason));
    }
    this.#dispatch();
  }

  #discard(worker: Worker): void {
    this.#workers.delete(worker);
    clearTimeout(worker.timer);
    if (worker.child.pid !== undefined) killProcessTree(worker.child.pid, 'SIGKILL');
  }
}
