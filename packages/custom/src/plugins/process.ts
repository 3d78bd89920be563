import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { type Logger, ownProcessEnvironment } from '@muster/config';
import { ExecutionError, killProcessTree } from '@muster/host';
import { decode, encode } from '@muster/protocol';
import { messageOf, type Plain } from '@muster/values';
import { fromPlugin, PLUGIN_ROLE, type PluginTask, type Surroundings } from './messages.ts';

const IDLE_MS = 60_000;

/**
 * The daemon's end of a process that runs one returner or engine, one task at a time. The process starts with the first
 * task, and ends with all that it has started when it has been idle for a minute, or when the daemon does.
 */
export class PluginProcess {
  #child: ChildProcess | undefined;
  #sent: Surroundings | undefined;
  #revision = '';
  #settle: ((error: string | undefined) => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `ps` and the log show the title, such as `engine relay`. */
  constructor(
    private readonly title: string,
    private readonly log: Logger,
  ) {}

  /** With another `revision` of the code than the last task had, it gets a new process. */
  async perform(
    task: PluginTask,
    { surroundings, revision = '', seconds }: { surroundings: Surroundings; revision?: string; seconds?: number },
  ): Promise<void> {
    if (revision !== this.#revision) this.end();
    this.#revision = revision;
    this.#child ??= this.#start();
    clearTimeout(this.#timer);
    if (seconds !== undefined)
      this.#timer = setTimeout(
        () => this.end(`it took more than custom_module_timeout (${seconds} s)`),
        seconds * 1000,
      );
    const error = await new Promise<string | undefined>((resolve) => {
      this.#settle = resolve;
      this.update(surroundings);
      this.#send({ task });
    });
    this.#settle = undefined;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), IDLE_MS).unref();
    if (error !== undefined) throw new ExecutionError(error);
  }

  update(surroundings: Surroundings): void {
    const { opts, grains, pillar } = this.#sent ?? {};
    if (
      !this.#child ||
      (opts === surroundings.opts && grains === surroundings.grains && pillar === surroundings.pillar)
    )
      return;
    this.#sent = surroundings;
    this.#send({ surroundings });
  }

  end(reason = 'it was stopped'): void {
    const pid = this.#child?.pid;
    [this.#child, this.#sent] = [undefined, undefined];
    clearTimeout(this.#timer);
    if (pid !== undefined) killProcessTree(pid, 'SIGKILL');
    this.#settle?.(reason);
  }

  #send(message: Plain): void {
    // A failure to send shows as the end of the process.
    if (this.#child?.connected) this.#child.send(encode(message), () => {});
  }

  #start(): ChildProcess {
    // Every program is bundled into the same folder.
    const child = fork(join(__dirname, 'job.cjs'), [PLUGIN_ROLE, String(process.pid), this.title], {
      env: ownProcessEnvironment(),
      serialization: 'advanced',
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    const lose = (reason: string): void => void (this.#child === child && this.end(reason));
    child.on('error', (error) => lose(`its process failed: ${messageOf(error)}`));
    child.on('exit', (code, signal) => lose(`its process ended with ${signal ?? `code ${code}`}`));
    child.on('message', (message: Uint8Array) => {
      try {
        const { log, error } = fromPlugin.read(decode(message));
        if (log) this.log[log.level]({ plugin: this.title }, log.message);
        else if (this.#child === child) this.#settle?.(error);
      } catch (error) {
        lose(`its process sent nonsense: ${messageOf(error)}`);
      }
    });
    return child;
  }
}
