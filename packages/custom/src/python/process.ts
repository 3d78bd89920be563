import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Logger } from '@muster/config';
import { messageOf } from '@muster/values';

const KEPT_CHARACTERS = 2000;
/** How long its last words are waited for. A program that it started may keep the pipes open for ever. */
const LAST_WORDS_MS = 200;

/** Holds the host, and Muster's own `salt` package. */
export function pythonFolder(): string {
  return join(__dirname, '../python');
}

export interface Listener {
  line(text: string): void;
  ended(reason: string): void;
}

/** The arguments that start the host. `part` is a module of `muster_host.borrowing`, for Salt's interpreter. */
export function hostArguments(part?: 'server' | 'survey' | 'minion'): string[] {
  // Without bytecode files, which would litter the synced tree and could outlive a quick edit.
  return ['-B', '-u', pythonFolder(), ...(part ? [part] : [])];
}

export interface Interpreter {
  readonly program: string;
  readonly args: readonly string[];
  /** As errors call it. */
  readonly name: string;
}

export function saltInterpreter(program: string, part: Parameters<typeof hostArguments>[0]): Interpreter {
  return { program, args: hostArguments(part), name: `salt_python (${program})` };
}

/** A Python interpreter, running the host. Lines travel on descriptor 3, apart from whatever modules print. */
export class PythonProcess {
  readonly #child: ChildProcess;
  readonly #channel: Socket;
  readonly #pipes: Socket[];
  #errorOutput = '';

  constructor({ program, args, name }: Interpreter, log: Logger, listener: Listener) {
    this.#child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
    this.#child.on('error', (error) => listener.ended(`${name} could not be started: ${messageOf(error)}`));
    const [, stdout, stderr, channel] = this.#child.stdio as unknown as [null, Socket, Socket, Socket];
    this.#channel = channel;
    this.#pipes = [stdout, stderr, channel];
    for (const output of [stdout, stderr]) {
      output.setEncoding('utf8').on('data', (text: string) => {
        if (output === stderr) this.#errorOutput = (this.#errorOutput + text).slice(-KEPT_CHARACTERS);
        if (text.trim()) log.debug(`Python printed: ${text.trimEnd()}`);
      });
    }
    // A broken pipe means that the process has ended, which is reported with its status.
    const lines = createInterface({ input: channel });
    for (const emitter of [lines, ...this.#pipes]) emitter.on('error', () => {});
    lines.on('line', listener.line);
    this.#child.on('exit', (status, signal) => {
      const report = (): void => {
        clearTimeout(timer);
        const how = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        listener.ended([`${name} ${how}`, this.#errorOutput.trim()].filter(Boolean).join(': '));
      };
      const timer = setTimeout(report, LAST_WORDS_MS);
      this.#child.once('close', report);
    });
  }

  send(line: string): void {
    this.#channel.write(`${line}\n`);
  }

  /** An idle process does not keep this one alive, and ends when this one does. */
  setBusy(isBusy: boolean): void {
    for (const handle of [this.#child, ...this.#pipes]) handle[isBusy ? 'ref' : 'unref']();
  }

  /** The host ends when its channel closes. */
  close(): void {
    for (const pipe of this.#pipes) pipe.destroy();
  }

  kill(): void {
    this.#child.kill('SIGKILL');
  }
}
