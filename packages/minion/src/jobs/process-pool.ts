// Starting a job's process costs more than most jobs do. So one whose job has left nothing behind stands by for a few
// seconds, and takes the next job if one comes. The process itself decides whether it is fit for that.
import type { ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';

const STANDBY_MS = 10_000;
/** Bounds whatever a process has inherited, or remembers of the machine. */
const OLDEST_MS = 60_000;

export interface JobProcess {
  readonly child: ChildProcess;
  /** It ends without taking a further job. */
  dismiss(): void;
}

/** Keeps at most one process of a kind. */
export class ProcessPool<Process extends JobProcess> {
  readonly #starts = new WeakMap<Process, { readonly at: number; readonly conditions: string }>();
  #standby: { readonly process: Process; readonly timer: NodeJS.Timeout } | undefined;
  #dismissals = 0;

  /** `jobProgram` is the script of Node's processes, which an upgrade replaces. */
  constructor(private readonly jobProgram: string) {}

  take<Started extends Process | undefined>(start: () => Started): Process | Started {
    const standby = this.#endStandby();
    if (standby && this.#isFit(standby)) return standby;
    standby?.dismiss();
    const conditions = this.#conditions();
    const started = start();
    if (started) this.#starts.set(started, { at: performance.now(), conditions });
    return started;
  }

  keep(process: Process): void {
    this.#endStandby()?.dismiss();
    if (!this.#isFit(process)) process.dismiss();
    else this.#standby = { process, timer: setTimeout(() => this.#endStandby()?.dismiss(), STANDBY_MS).unref() };
  }

  /** No process that exists now will get another job. */
  dismissAll(): void {
    this.#dismissals++;
    this.#endStandby()?.dismiss();
  }

  #isFit(process: Process): boolean {
    const start = this.#starts.get(process);
    const isRunning = process.child.exitCode === null && process.child.signalCode === null;
    return isRunning && start?.conditions === this.#conditions() && performance.now() - start.at < OLDEST_MS;
  }

  /** An upgrade changes them too, since a job must not get older code than a new process would have. */
  #conditions(): string {
    return `${this.#dismissals} ${statSync(this.jobProgram, { throwIfNoEntry: false })?.ctimeMs}`;
  }

  #endStandby(): Process | undefined {
    const standby = this.#standby;
    this.#standby = undefined;
    clearTimeout(standby?.timer);
    return standby?.process;
  }
}
