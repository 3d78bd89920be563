import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  complaintOf,
  ExecutionError,
  observed,
  type StartTool,
  type ToolResult,
  tryQuery,
  tryTool,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import type { PipPlace } from './parameters.ts';

/** Variables outrank pip.conf. */
const ALWAYS = { PIP_DISABLE_PIP_VERSION_CHECK: '1', PIP_NO_INPUT: '1', PIP_QUIET: '0', PIP_DRY_RUN: '0' };

/** Settings such as `user`, `exclude` and `outdated` would hide packages from a listing, and `verbose` would add to it. */
const UNFILTERED = {
  PIP_CONFIG_FILE: '/dev/null',
  ...Object.fromEntries(
    'VERBOSE USER LOCAL EDITABLE EXCLUDE EXCLUDE_EDITABLE NOT_REQUIRED OUTDATED UPTODATE REQUIREMENT'
      .split(' ')
      .map((name) => [`PIP_${name}`, '']),
  ),
};

/** The words that start pip. Nothing if there is none. */
function pipCommand({ host }: Observer, { bin_env }: PipPlace): string[] | undefined {
  if (!bin_env) {
    const python = ['python3', 'python'].find(host.hasTool);
    return python ? [python, '-m', 'pip'] : undefined;
  }
  if (statSync(bin_env, { throwIfNoEntry: false })?.isDirectory()) {
    const python = [join(bin_env, 'bin/python'), join(bin_env, 'python')].find((path) => existsSync(path));
    return python ? [python, '-m', 'pip'] : undefined;
  }
  if (!host.hasTool(bin_env)) return undefined;
  return /^(python|pypy)/.test(basename(bin_env)) ? [bin_env, '-m', 'pip'] : [bin_env];
}

export class NoPipError extends ExecutionError {
  constructor({ bin_env }: PipPlace) {
    super(bin_env ? `there is no pip at ${bin_env}` : 'pip is not installed for python3');
  }
}

async function startPip(
  start: StartTool,
  runtime: Observer,
  place: PipPlace,
  args: readonly string[],
  env: Record<string, string> = {},
): Promise<ToolResult> {
  const command = pipCommand(runtime, place);
  if (!command) throw new NoPipError(place);
  const { user, cwd, proxy } = place;
  const result = await start([...command, ...args], {
    user,
    cwd,
    proxy,
    env: { ...place.env_vars, ...ALWAYS, ...env },
  });
  if (result.retcode !== 0 && /No module named pip$/m.test(result.stderr)) throw new NoPipError(place);
  return result;
}

export function tryPip(
  runtime: MinionRuntime,
  place: PipPlace,
  args: readonly string[],
  env?: Record<string, string>,
): Promise<ToolResult> {
  return startPip((argv, options) => tryTool(runtime, argv, options), runtime, place, args, env);
}

/** For a command that writes nothing but pip's own cache. */
export function queryPip(
  runtime: Observer,
  place: PipPlace,
  args: readonly string[],
  env?: Record<string, string>,
): Promise<ToolResult> {
  return startPip((argv, options) => tryQuery(runtime, argv, options), runtime, place, args, env);
}

/** For a question about what is installed. */
export async function askPip(runtime: Observer, place: PipPlace, args: readonly string[]): Promise<string> {
  const result = await queryPip(runtime, place, args, UNFILTERED);
  if (result.retcode !== 0) throw new ExecutionError(`pip ${args[0]} failed: ${complaintOf(result)}`);
  return result.stdout;
}

/** The spelling by which Python's packaging compares names. */
export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-');
}

export interface Distribution {
  readonly name: string;
  readonly version: string;
}

/** By canonical name. */
export function distributions(runtime: Observer, place: PipPlace, target?: string): Promise<Map<string, Distribution>> {
  return observed(
    runtime,
    JSON.stringify(['pip', place.bin_env, place.user, place.cwd, place.env_vars, target]),
    async () => {
      const listing = await askPip(runtime, place, ['list', '--format=json', ...(target ? ['--path', target] : [])]);
      return new Map((JSON.parse(listing) as Distribution[]).map((each) => [canonicalName(each.name), each]));
    },
  );
}

export async function freeze(runtime: Observer, place: PipPlace): Promise<string[]> {
  return (await askPip(runtime, place, ['freeze', '--all'])).split('\n').filter(Boolean);
}
