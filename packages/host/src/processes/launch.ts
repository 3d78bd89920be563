import { realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { ExecutionError } from '../errors.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Identity {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

export interface Launch {
  readonly argv: readonly string[];
  readonly cwd?: string;
  /** The whole environment. By default, that of this process. */
  readonly env?: Environment;
  readonly identity?: Identity;
  readonly umask?: number;
}

/** The arguments of `spawn`. */
export interface LaunchPlan {
  readonly file: string;
  readonly args: readonly string[];
  readonly options: { cwd?: string; env: Environment; argv0?: string; uid?: number; gid?: number };
}

/** Stands in for util-linux's setpriv, which Alpine lacks. Node cannot exec, so this stays and passes on the status. */
const SWITCH_IN_NODE = `
const [uid, gid, groups, file, ...args] = process.argv.slice(1);
process.on('SIGUSR1', () => {});
process.setgroups(groups.split(',').map(Number));
process.setgid(Number(gid));
process.setuid(Number(uid));
const { status, signal } = require('child_process').spawnSync(file, args, { stdio: 'inherit' });
if (signal) process.kill(process.pid, signal);
process.exitCode = status ?? 126;`;

/** The words that run a command with supplementary groups. `spawn` can only drop those. */
function identitySwitch({ uid, gid, groups }: Identity): string[] {
  const setpriv = findProgram('setpriv', SYSTEM_PATH);
  return setpriv && basename(realpathSync(setpriv)) !== 'busybox'
    ? [setpriv, `--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups.join(',')}`, '--']
    : [process.execPath, '-e', SWITCH_IN_NODE, '--', String(uid), String(gid), groups.join(',')];
}

/**
 * The program that switches identity starts as root, and the environment may come from the user's own profile. So
 * variables such as LD_PRELOAD travel under harmless names, and a shell restores them after the switch.
 */
function disguise(env: Environment): { env: Environment; restore: string[] } {
  const carried = Object.entries(env)
    .filter(([name, value]) => value !== undefined && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value], index) => [`MUSTER_CARRIED_${index}`, `${name}=${value}`] as const);
  return {
    env: Object.fromEntries(carried),
    restore: carried.map(([carrier]) => `command export "$${carrier}" 2>/dev/null; unset ${carrier}`),
  };
}

function isCurrent({ uid, gid }: Identity): boolean {
  return uid === process.geteuid?.() && gid === process.getegid?.();
}

/** Checks a launch, and puts in front of the command whatever `spawn` cannot do itself. */
export function planLaunch(
  { argv, cwd, env = process.env, identity, umask }: Launch,
  mergeInShell = false,
): LaunchPlan {
  const [name, ...args] = argv;
  if (!name) throw new ExecutionError('the command is empty');
  if (argv.some((word) => word.includes('\0'))) throw new ExecutionError('the command contains a null character');
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ExecutionError(`the working directory ${cwd} does not exist`);
  }
  const file = findProgram(name, env.PATH ?? SYSTEM_PATH, cwd);
  if (!file) throw new ExecutionError(`cannot run ${name}: it was not found, or is not executable`);
  const other = identity && !isCurrent(identity) ? identity : undefined;
  if (other && process.geteuid?.() !== 0)
    throw new ExecutionError('only root can run a command as another user or group');

  // `process.umask` would also affect the files that other threads create meanwhile.
  const steps = umask === undefined ? [] : [`umask ${umask.toString(8).padStart(3, '0')}`];
  if (mergeInShell) steps.push('exec 2>&1');
  const viaShell = (script: string[]): string[] => ['-c', [...script, 'exec "$@"'].join('\n'), 'sh', file, ...args];

  if (other?.groups.some((gid) => gid !== other.gid)) {
    const disguised = disguise(env);
    const [switcher = '', ...words] = identitySwitch(other);
    const shell = ['/bin/sh', ...viaShell([...disguised.restore, ...steps])];
    return { file: switcher, args: [...words, ...shell], options: { cwd, env: disguised.env } };
  }
  const options = { cwd, env, uid: other?.uid, gid: other?.gid };
  if (steps.length > 0) return { file: '/bin/sh', args: viaShell(steps), options };
  return { file, args, options: { ...options, argv0: name } };
}
