import { homedir } from 'node:os';
import type { MinionRuntime } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { type ProxyRuntime, proxyVariables, withoutCredentials } from '../net/proxy.ts';
import { findUser, identityOf } from './accounts.ts';
import type { Environment, Identity } from './launch.ts';
import { loginEnvironment } from './login-environment.ts';
import { runProcess } from './run-process.ts';
import { quoteWord } from './shell-words.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

export interface ToolOptions {
  /** Runs it with this user's ids and login environment. */
  readonly user?: string | undefined;
  readonly cwd?: string | undefined;
  readonly env?: Environment | undefined;
  /** The place for secrets, which a command line would show to every user. */
  readonly stdin?: string | Uint8Array | undefined;
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** The state's own proxy argument. */
  readonly proxy?: string | undefined;
  /** For output that will be written back, and may not be UTF-8. */
  readonly decode?: (output: Buffer) => string;
}

export interface ToolResult {
  readonly pid: number;
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
}

const SHOWN_CHARACTERS = 4000;

async function loginOf(name: string | undefined): Promise<{ env: Environment; identity?: Identity }> {
  // A service manager may start the daemon without HOME, where tools keep their configuration.
  if (!name) return { env: { ...process.env, HOME: process.env.HOME || homedir() } };
  const user = await findUser(name);
  if (!user) throw new ExecutionError(`there is no user '${name}'`);
  if (user.uid === process.geteuid?.()) return { env: { ...process.env, HOME: user.home } };
  const identity = await identityOf(user);
  return { identity, env: await loginEnvironment(user, identity, '/bin/sh') };
}

export function logCommand(
  { log, isQuiet }: Partial<Pick<MinionRuntime, 'log' | 'isQuiet'>>,
  command: string | readonly string[],
  cwd: string | undefined,
  user: string | undefined,
): void {
  if (isQuiet) return;
  const line = typeof command === 'string' ? command : command.map(shownWord).join(' ');
  log?.info({ cwd, user }, `Running command: ${withoutCredentials(line)}`);
}

function shownWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : quoteWord(word);
}

/** Runs one of the machine's tools under the proxy policy, with its messages in English. Any exit status is a result. */
export async function tryTool(
  runtime: ProxyRuntime & Partial<Pick<MinionRuntime, 'runas' | 'log' | 'isQuiet'>>,
  [program = '', ...args]: readonly string[],
  options: ToolOptions = {},
): Promise<ToolResult> {
  const { cwd = '/', stdin, timeoutMs, signal } = options;
  const { identity, env: login } = await loginOf(options.user ?? runtime.runas);
  const env: Environment = {
    ...login,
    PATH: login.PATH ? `${login.PATH}:${SYSTEM_PATH}` : SYSTEM_PATH,
    LC_ALL: 'C.UTF-8',
    LANGUAGE: undefined,
    ...proxyVariables(runtime, options.proxy),
    ...options.env,
  };
  const path = findProgram(program, env.PATH ?? SYSTEM_PATH, cwd);
  if (!path) throw new ExecutionError(`the program ${program} is not installed`);
  logCommand(runtime, [program, ...args], cwd, options.user ?? runtime.runas);
  const result = await runProcess({ argv: [path, ...args], cwd, env, identity, stdin, timeoutMs, signal });
  if (result.timedOut) throw new ExecutionError(`${program} did not finish within ${(timeoutMs ?? 0) / 1000} s`);
  if (result.truncated) throw new ExecutionError(`${program} printed more than can be read`);
  const { pid, retcode, stdout, stderr } = result;
  runtime.log?.debug({ retcode }, 'The command ended');
  return { pid, retcode, stdout: options.decode?.(stdout) ?? stdout.toString(), stderr: stderr.toString() };
}

/** The end of what a tool said, fit to show. */
export function complaintOf({ stdout, stderr }: ToolResult): string {
  return withoutCredentials(stderr.trim() || stdout.trim()).slice(-SHOWN_CHARACTERS);
}

/** The output of a tool that must succeed. */
export async function runTool(runtime: MinionRuntime, argv: readonly string[], options?: ToolOptions): Promise<string> {
  const result = await tryTool(runtime, argv, options);
  if (result.retcode === 0) return result.stdout;
  throw new ExecutionError(`${argv[0]} failed with status ${result.retcode}: ${complaintOf(result)}`);
}

/** A value on its way to a command line, which the tool must not take for an option. */
export function operand(value: string, what: string): string {
  if (value === '' || value.startsWith('-') || /[\0\n]/.test(value)) {
    throw new ExecutionError(`${JSON.stringify(withoutCredentials(value))} is not a valid ${what}`);
  }
  return value;
}

/** Whether `tryTool` would find the program for this process's own user. */
export function hasTool(program: string): boolean {
  return findProgram(program, `${process.env.PATH ?? ''}:${SYSTEM_PATH}`) !== undefined;
}
