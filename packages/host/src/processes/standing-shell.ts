import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { ExecutionError } from '../errors.ts';
import { Capture, DEFAULT_OUTPUT_LIMIT } from './capture.ts';
import { outcomeOfFileTest } from './file-test.ts';
import { type Environment, planLaunch } from './launch.ts';
import { openPipes } from './pipes.ts';
import type { ProcessResult, ProcessSpec, runProcess } from './run-process.ts';
import { quoteWord } from './shell-words.ts';

/** Far below the kernel's limit, which a shell would report as a mere status. */
const MAX_COMMAND_CHARACTERS = 8192;
/** What a shell sets by itself, and so has to be put back for each command. */
const SHELL_VARIABLES = ['PWD', 'OLDPWD', 'SHLVL'];

/** A shell that starts commands for this process. Its fork costs a tenth of Node's. */
class StandingShell {
  readonly #child: ChildProcess;
  readonly #replies: Socket;
  readonly #restoreVariables: string;
  readonly #exited: Promise<unknown>;
  #onReply: (line: string | undefined) => void = () => {};
  #hasEnded = false;

  constructor(private readonly env: Environment) {
    this.#child = spawn('/bin/sh', [], { cwd: '/', env, stdio: ['pipe', 'pipe', 'ignore'] });
    const ended = (): void => {
      this.#hasEnded = true;
      this.#onReply(undefined);
    };
    this.#child.on('error', ended).unref();
    this.#exited = new Promise((resolve) => this.#child.on('exit', resolve).on('error', resolve));
    this.#replies = this.#child.stdout as Socket;
    this.#replies.on('data', (line: Buffer) => this.#onReply(line.toString().trim()));
    this.#replies.on('error', ended).on('close', ended).unref();
    (this.#child.stdin as Socket).on('error', ended).unref();
    this.#restoreVariables = SHELL_VARIABLES.map((name) => {
      const value = env[name];
      return value === undefined ? `unset ${name}` : `export ${name}=${quoteWord(value)}`;
    }).join('; ');
  }

  /** Shells drop or rewrite some variables, and each shell other ones. The command's own shell sets `_`. */
  async passesOnEnvironment(): Promise<boolean> {
    const seen = await this.run(['/bin/cat', '/proc/self/environ'], '/').catch(() => undefined);
    const wanted = Object.entries(this.env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
    const setOf = (entries: string[]): Set<string> => new Set(entries.filter((entry) => !/^(_=|$)/.test(entry)));
    return seen?.retcode === 0 && isDeepStrictEqual(setOf(seen.stdout.toString().split('\0')), setOf(wanted));
  }

  /** Gives nothing if the command was not started. */
  async run(argv: readonly string[], cwd: string): Promise<ProcessResult | undefined> {
    const pipes = await openPipes({ input: false, errors: false, isForeign: false });
    if (!pipes) return undefined;
    const { read, write } = pipes.output;
    const stream = new Socket({ fd: read, writable: false });
    const output = new Capture(stream, DEFAULT_OUTPUT_LIMIT);
    try {
      // It leaves the folder before it answers, or it would keep a file system busy.
      const reply = await this.#ask(`set -- unstarted
        if cd -P ${quoteWord(cwd)} && command exec 4>/proc/${process.pid}/fd/${write}; then
          ${this.#restoreVariables}
          ${argv.map(quoteWord).join(' ')} </dev/null >&4 2>&4 4>&-
          set -- $?
        fi
        exec 4>&-; cd /; echo "$1"\n`).finally(() => closeSync(write));
      if (reply === 'unstarted') return undefined;
      if (!reply || !/^\d+$/.test(reply))
        throw new ExecutionError(`cannot run ${argv[0]}: the shell that starts it ended`);
      await output.finish();
      const [stdout, stderr, { truncated }] = [output.bytes(), Buffer.alloc(0), output];
      return { pid: 0, retcode: Number(reply), stdout, stderr, timedOut: false, truncated };
    } finally {
      pipes.release(stream.readableEnded);
      output.close();
    }
  }

  /** Only between commands. It waits, so that no zombie is left to an init that does not reap. */
  async close(): Promise<void> {
    this.#child.ref();
    this.#child.kill('SIGKILL');
    await this.#exited;
  }

  async #ask(script: string): Promise<string | undefined> {
    if (this.#hasEnded) return 'unstarted';
    this.#replies.ref();
    const reply = await new Promise<string | undefined>((resolve) => {
      this.#onReply = resolve;
      this.#child.stdin?.write(script);
    });
    this.#replies.unref();
    return reply;
  }
}

async function shellWith(env: Environment): Promise<StandingShell | undefined> {
  let shell: StandingShell;
  try {
    shell = new StandingShell(env);
  } catch {
    // Starting the command directly will name the cause.
    return undefined;
  }
  if (await shell.passesOnEnvironment()) return shell;
  await shell.close();
  return undefined;
}

/**
 * Runs the conditions of one state run. From the second in a row with the same environment, a standing shell starts
 * them. Its results have no pid, and a signal shows as 128 plus its number, so they only tell success from failure.
 */
export class ConditionRunner {
  #environment: string | undefined;
  #shell: Promise<StandingShell | undefined> | undefined;
  #running: Promise<ProcessResult | undefined> | undefined;
  #retired: Promise<unknown> = Promise.resolve();

  constructor(private readonly host: { readonly runProcess: typeof runProcess }) {}

  async run(spec: ProcessSpec): Promise<ProcessResult> {
    const { argv, identity, umask, stdin, timeoutMs, signal, outputLimit } = spec;
    const isPlain =
      spec.mergeStderr &&
      [identity, umask, stdin, timeoutMs, signal, outputLimit].every((setting) => setting === undefined) &&
      argv[0]?.startsWith('/') &&
      argv.join('').length <= MAX_COMMAND_CHARACTERS;
    if (!isPlain || this.#running) return this.host.runProcess(spec);
    const { cwd, env } = planLaunch(spec).options;
    const passes = outcomeOfFileTest(argv, env);
    if (passes !== undefined) {
      const [stdout, stderr] = [Buffer.alloc(0), Buffer.alloc(0)];
      return { pid: 0, retcode: passes ? 0 : 1, stdout, stderr, timedOut: false, truncated: false };
    }
    const environment = JSON.stringify(env);
    if (environment !== this.#environment || cwd === undefined) {
      void this.retire();
      this.#environment = environment;
      return this.host.runProcess(spec);
    }
    this.#shell ??= shellWith(env);
    this.#running = this.#shell.then((shell) => shell?.run(argv, cwd));
    const result = await this.#running.finally(() => {
      this.#running = undefined;
    });
    return result ?? this.host.runProcess(spec);
  }

  /** Ends the shell once it is idle. A state that acts may change what the shell inherited, or kill it. */
  retire(): Promise<unknown> {
    const shell = this.#shell;
    this.#shell = undefined;
    this.#environment = undefined;
    if (shell)
      this.#retired = Promise.allSettled([this.#retired, this.#running]).then(async () => (await shell)?.close());
    return this.#retired;
  }
}
