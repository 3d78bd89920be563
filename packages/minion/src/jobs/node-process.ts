import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { ownProcessEnvironment } from '@muster/config';
import { writeMessage } from '@muster/protocol';
import { STANDBY_CHANNEL } from './job-input.ts';
import type { JobProcess } from './process-pool.ts';
import { type Exit, exitOf } from './returns.ts';

/** A Node process that waits for a job's input. */
export class NodeProcess implements JobProcess {
  readonly child: ChildProcess;
  readonly exit: Promise<Exit>;
  #hasHadInput = false;
  #onDone: (exit: Exit | undefined) => void = () => {};

  constructor(jobProgram: string, jid: string) {
    this.child = spawn(process.execPath, [jobProgram, jid], {
      env: ownProcessEnvironment(),
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore', 'pipe'],
    });
    this.exit = once(this.child, 'exit').then(() => exitOf(this.child));
    if (this.child.pid === undefined) return;
    void this.exit.then((exit) => this.#onDone(exit));
    // A process that dies early is reported through its exit.
    for (const stream of [this.child.stdin, this.#channel]) stream?.on('error', () => {});
    this.#channel.on('data', () => this.#onDone(undefined)).unref();
  }

  get #channel(): Socket {
    return this.child.stdio[STANDBY_CHANNEL] as Socket;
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

  dismiss(): void {
    if (!this.#hasHadInput) this.child.stdin?.destroy();
    this.#channel.destroy();
  }
}
