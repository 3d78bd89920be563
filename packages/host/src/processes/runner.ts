import { homedir } from 'node:os';
import { findUser, identityOf } from '../accounts/lookup.ts';
import { ExecutionError } from '../errors.ts';
import type { Environment, Identity } from './launch.ts';
import { loginEnvironment } from './login-environment.ts';
import { runProcess } from './run-process.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

export interface CommandOptions {
  /** Runs it with this user's ids and login environment. */
  readonly user?: string | undefined;
  readonly cwd?: string | undefined;
  readonly env?: Environment | undefined;
  /** The place for secrets, which a command line would show to every user. */
  readonly stdin?: string | Uint8Array | undefined;
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** For output that will be written back, and may not be UTF-8. */
  readonly decode?: (output: Buffer) => string;
}

export interface ToolResult {
  readonly pid: number;
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Starts the machine's tools. A test passes in one that answers from a table. */
export interface CommandRunner {
  /** Whether `run` would find the program for this process's own user. */
  has(program: string): boolean;
  /** Any exit status is a result. Throws if the program cannot be started or does not finish. */
  run(argv: readonly string[], options: CommandOptions): Promise<ToolResult>;
}

/** Common queries by the system's own programs, which start no script. A wrapper elsewhere on the PATH might. */
const SELF_CONTAINED = /^(\/usr)?\/bin\/(df|dpkg-query|getent|id|systemctl --no-pager show) /;

async function loginOf(name: string | undefined): Promise<{ env: Environment; identity?: Identity }> {
  // A service manager may start the daemon without HOME, where tools keep their configuration.
  if (!name) return { env: { ...process.env, HOME: process.env.HOME || homedir() } };
  const user = await findUser(name);
  if (!user) throw new ExecutionError(`there is no user '${name}'`);
  if (user.uid === process.geteuid?.()) return { env: { ...process.env, HOME: user.home } };
  const identity = await identityOf(user);
  return { identity, env: await loginEnvironment(user, identity, '/bin/sh') };
}

/** Runs real programs, with their messages in English. */
export const systemRunner: CommandRunner = {
  has: (program) => findProgram(program, `${process.env.PATH ?? ''}:${SYSTEM_PATH}`) !== undefined,
  async run([program = '', ...args], options) {
    const { cwd = '/', stdin, timeoutMs, signal } = options;
    const { identity, env: login } = await loginOf(options.user);
    const env: Environment = {
      ...login,
      PATH: login.PATH ? `${login.PATH}:${SYSTEM_PATH}` : SYSTEM_PATH,
      LC_ALL: 'C.UTF-8',
      LANGUAGE: undefined,
      ...options.env,
    };
    const path = findProgram(program, env.PATH ?? SYSTEM_PATH, cwd);
    if (!path) throw new ExecutionError(`the program ${program} is not installed`);
    const argv = [path, ...args];
    const takesSockets = SELF_CONTAINED.test(argv.join(' '));
    const result = await runProcess({ argv, cwd, env, identity, stdin, timeoutMs, signal, takesSockets });
    if (result.timedOut) throw new ExecutionError(`${program} did not finish within ${(timeoutMs ?? 0) / 1000} s`);
    if (result.truncated) throw new ExecutionError(`${program} printed more than can be read`);
    const { pid, retcode, stdout, stderr } = result;
    return { pid, retcode, stdout: options.decode?.(stdout) ?? stdout.toString(), stderr: stderr.toString() };
  },
};
