import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { confined } from '../support/confine.ts';
import { childrenOf } from '../support/fleet.ts';
import { signalChild } from '../support/signals.ts';

/** The processes and the /run that the steps and daemons of one sandbox share, apart from the real machine's. */
export class Namespaces {
  private constructor(
    private readonly holder: ChildProcess,
    private readonly firstProcess: number,
  ) {}

  static async create(): Promise<Namespaces> {
    const withoutRoot = ['--map-current-user', '--keep-caps'];
    const [command = '', ...args] = confined(['sh', '-c', 'echo ready; exec cat'], { withoutRoot });
    const holder = spawn(command, args);
    const complaint = text(holder.stderr);
    const isReady = await Promise.race([
      once(holder.stdout, 'data').then(() => true),
      once(holder, 'exit').then(() => false),
    ]);
    if (!isReady) throw new Error(`The cases need root or user namespaces: ${await complaint}`);
    return new Namespaces(holder, childrenOf(holder.pid)[0]);
  }

  /** The arguments of `nsenter` that run a program in there. */
  enter(folder: string, program: readonly string[]): string[] {
    const user = process.getuid?.() === 0 ? [] : ['--user', '--preserve-credentials'];
    return ['--target', String(this.firstProcess), ...user, '--mount', '--pid', 'env', '-C', folder, ...program];
  }

  /** The kernel ends every process in there with the first. */
  close(): void {
    signalChild(this.holder, 'SIGKILL');
  }
}
