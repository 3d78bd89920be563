// Node takes longer to start than most functions take to run. So a process whose job has only looked at the machine
// (`footprint.ts`) stands by for a few seconds, and takes the next job if one comes.
import { type ChildProcess, spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { ownProcessEnvironment } from '@muster/config';
import { writeMessage } from '@muster/protocol';
import { STANDBY_CHANNEL } from './job-input.ts';
import { type Exit, exitOf } from './returns.ts';

const STANDBY_MS = 10_000;

/** A Node process that waits for a job's input. */
export class NodeProcess {
  readonly child: ChildProcess;
  readonly exit: Promise<Exit>;
  #hasHadInput = false;
  #onDone: (exit: Exit | undefined) => void = () => {};

  /** `conditions` are those under which it was started. */
  constructor(
    jobProgram: string,
    jid: string,
    readonly conditions: string,
  ) {
    this.child = spawn(process.execPath, [jobProgram, jid], {
      env: ownProcessEnvironment(),
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore', 'pipe'],
    });
    this.exit = exitOf(this.child);
    if (this.child.pid === undefined) return;
    void this.exit.then((exit) => this.#onDone(exit));
    // A process that dies early is reported through its exit.
    for (const stream of [this.child.stdin, this.#channel]) stream?.on('error', () => {});
    this.#channel.on('data', () => this.#onDone(undefined)).unref();
  }

  get #channel(): Socket {
    return this.child.stdio[STANDBY_CHANNEL] as Socket;
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Resolves when the job has ended: with nothing if the process stands by, and otherwise with how it ended. */
  run(input: Buffer): Promise<Exit | undefined> {
    if (this.#hasHadInput) writeMessage(this.#channel, input);
    else this.child.stdin?.end(input);
    this.#hasHadInput = true;
    return new Promise((resolve) => {
      this.#onDone = resolve;
    });
  }

  /** It ends without taking a job, or after the one that it has. */
  dismiss(): void {
    if (!this.#hasHadInput) this.child.stdin?.destroy();
    this.#channel.destroy();
  }
}

/** Starts the processes of jobs, and keeps one that is fit for another job. */
export class NodeProcesses {
  #standby: { readonly process: NodeProcess; readonly timer: NodeJS.Timeout } | undefined;
  #dismissals = 0;

  /** `jobProgram` is the script that they run. */
  constructor(private readonly jobProgram: string) {}

  take(jid: string): NodeProcess {
    const conditions = this.#conditions();
    const standby = this.#endStandby();
    if (standby?.isRunning && standby.conditions === conditions) return standby;
    standby?.dismiss();
    return new NodeProcess(this.jobProgram, jid, conditions);
  }

  keep(process: NodeProcess): void {
    this.#endStandby()?.dismiss();
    if (process.conditions !== this.#conditions()) process.dismiss();
    else this.#standby = { process, timer: setTimeout(() => this.#endStandby()?.dismiss(), STANDBY_MS).unref() };
  }

  /** No process that exists now will get another job. */
  dismissAll(): void {
    this.#dismissals++;
    this.#endStandby()?.dismiss();
  }

  /** An upgrade changes them too, since a job must not get older code than a new process would have. */
  #conditions(): string {
    return `${this.#dismissals} ${statSync(this.jobProgram, { throwIfNoEntry: false })?.ctimeMs}`;
  }

  #endStandby(): NodeProcess | undefined {
    const standby = this.#standby;
    this.#standby = undefined;
    clearTimeout(standby?.timer);
    return standby?.process;
  }
}
