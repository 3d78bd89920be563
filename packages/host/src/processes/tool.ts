import type { Logger } from '@muster/config';
import { ExecutionError } from '../errors.ts';
import { type ProxyRuntime, proxyVariables, withoutCredentials } from '../net/proxy.ts';
import type { CommandOptions, CommandRunner, ToolResult } from './runner.ts';
import { quoteWord } from './shell-words.ts';

export interface ToolOptions extends CommandOptions {
  /** The state's own proxy argument. */
  readonly proxy?: string | undefined;
}

/** `tryQuery` or `tryTool` with its runtime, for a driver that builds both kinds of command in one way. */
export type StartTool = (argv: readonly string[], options: ToolOptions) => Promise<ToolResult>;

interface CommandLog {
  readonly log?: Logger | undefined;
  /** Keeps commands out of the log. */
  readonly isQuiet?: boolean | undefined;
}

/** What running a tool needs. `Kind` is `query` for one that only reads, and `run` for any other. */
export interface ToolRuntime<Kind extends 'query' | 'run'> extends ProxyRuntime, CommandLog {
  readonly host: Readonly<Record<Kind, CommandRunner['run']>>;
  /** The user of commands that name none. */
  readonly runas?: string | undefined;
}

const SHOWN_CHARACTERS = 4000;

export function logCommand(
  { log, isQuiet }: CommandLog,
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

async function start<Kind extends 'query' | 'run'>(
  kind: Kind,
  runtime: ToolRuntime<Kind>,
  argv: readonly string[],
  { proxy, ...options }: ToolOptions = {},
): Promise<ToolResult> {
  const user = options.user ?? runtime.runas;
  const env = { ...proxyVariables(runtime, proxy), ...options.env };
  logCommand(runtime, argv, options.cwd ?? '/', user);
  const result = await runtime.host[kind](argv, { ...options, user, env });
  runtime.log?.debug({ retcode: result.retcode }, 'The command ended');
  return result;
}

/** The end of what a tool said, fit to show. */
export function complaintOf({ stdout, stderr }: ToolResult): string {
  return withoutCredentials(stderr.trim() || stdout.trim()).slice(-SHOWN_CHARACTERS);
}

function outputOf([program]: readonly string[], result: ToolResult): string {
  if (result.retcode === 0) return result.stdout;
  throw new ExecutionError(`${program} failed with status ${result.retcode}: ${complaintOf(result)}`);
}

/** Runs a tool that may change the machine, under the proxy policy. Any exit status is a result. */
export function tryTool(
  runtime: ToolRuntime<'run'>,
  argv: readonly string[],
  options?: ToolOptions,
): Promise<ToolResult> {
  return start('run', runtime, argv, options);
}

/** The output of such a tool, which must succeed. */
export async function runTool(
  runtime: ToolRuntime<'run'>,
  argv: readonly string[],
  options?: ToolOptions,
): Promise<string> {
  return outputOf(argv, await tryTool(runtime, argv, options));
}

/** As `tryTool`, for a command that changes nothing. A dry run runs these too. */
export function tryQuery(
  runtime: ToolRuntime<'query'>,
  argv: readonly string[],
  options?: ToolOptions,
): Promise<ToolResult> {
  return start('query', runtime, argv, options);
}

/** The output of such a command, which must succeed. */
export async function runQuery(
  runtime: ToolRuntime<'query'>,
  argv: readonly string[],
  options?: ToolOptions,
): Promise<string> {
  return outputOf(argv, await tryQuery(runtime, argv, options));
}

/** A value on its way to a command line, which the tool must not take for an option. */
export function operand(value: string, what: string): string {
  if (value === '' || value.startsWith('-') || /[\0\n]/.test(value)) {
    throw new ExecutionError(`${JSON.stringify(withoutCredentials(value))} is not a valid ${what}`);
  }
  return value;
}
