import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import {
  type Environment,
  ExecutionError,
  findGroup,
  findUser,
  type Identity,
  identityOf,
  isExecutable,
  type Launch,
  loginEnvironment,
  type OutputStream,
  type SupervisedCommand,
  SYSTEM_PATH,
  splitWords,
  type User,
} from '@muster/host';
import type { FunctionContext } from '@muster/runtime';
import type { Command, CommandSettings } from './parameters.ts';

/** What `reset_system_locale` sets to C, so that output can be parsed. LANG and LC_ALL are left alone, as in Salt. */
const LOCALE_VARIABLES = [
  ...'CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION'
    .split(' ')
    .map((category) => `LC_${category}`),
  'LANGUAGE',
];

export interface Account {
  readonly user?: User;
  readonly identity?: Identity;
}

/** A name that is all digits and belongs to no one is taken as an id. */
async function required<T>(
  kind: string,
  name: string,
  find: (key: string | number) => Promise<T | undefined>,
): Promise<T> {
  const found = (await find(name)) ?? (/^\d+$/.test(name) ? await find(Number(name)) : undefined);
  if (found === undefined) throw new ExecutionError(`there is no ${kind} '${name}'`);
  return found;
}

export async function accountFor({ runas, group }: CommandSettings): Promise<Account> {
  const gid = group ? (await required('group', group, findGroup)).gid : undefined;
  if (runas) {
    const user = await required('user', runas, findUser);
    return { user, identity: await identityOf(user, gid) };
  }
  return gid === undefined ? {} : { identity: { uid: process.geteuid?.() ?? 0, gid, groups: [gid] } };
}

export function shellFor({ shell }: { readonly shell?: string | undefined }): string {
  if (!shell) {
    const own = process.env.SHELL ?? '';
    // A service account's shell refuses to run anything.
    return isAbsolute(own) && isExecutable(own) && !/\/(nologin|false)$/.test(own) ? own : '/bin/sh';
  }
  if (!isAbsolute(shell) || !isExecutable(shell))
    throw new ExecutionError(`the shell ${shell} is not the absolute path of a program`);
  return shell;
}

/** Where a command that names no folder runs: the first of these that can be entered. */
export function homeFolders(user?: User): string[] {
  try {
    return [user?.home ?? homedir(), '/'].filter(isAbsolute);
  } catch {
    return ['/'];
  }
}

function canBeEntered(folder: string): boolean {
  try {
    return statSync(`${folder}/.`).isDirectory();
  } catch {
    return false;
  }
}

function folderFor(cwd: string | undefined, user: User | undefined): string {
  if (cwd && !isAbsolute(cwd)) throw new ExecutionError(`the working directory ${cwd} is not an absolute path`);
  return cwd || (homeFolders(user).find(canBeEntered) ?? '/');
}

async function inheritedEnvironment(settings: CommandSettings, { user, identity }: Account): Promise<Environment> {
  if (settings.clean_env) return user ? { USER: user.name, HOME: user.home } : {};
  return user && identity ? loginEnvironment(user, identity, shellFor(settings)) : process.env;
}

export function environmentFor(settings: CommandSettings, inherited: Environment): Environment {
  const locale = settings.reset_system_locale ? Object.fromEntries(LOCALE_VARIABLES.map((name) => [name, 'C'])) : {};
  const env: Environment = { ...inherited, ...locale, ...settings.env };
  return settings.prepend_path ? { ...env, PATH: `${settings.prepend_path}:${env.PATH ?? SYSTEM_PATH}` } : env;
}

/** A person's command is read by a shell. A template's is not, because it is often built from data. */
export function usesShell({ python_shell }: CommandSettings, { job }: FunctionContext): boolean {
  return python_shell ?? job !== undefined;
}

/** A list is already words, so no shell reads it. */
export function argvFor(command: Command, settings: CommandSettings, context: FunctionContext): readonly string[] {
  if (typeof command !== 'string') return command;
  return usesShell(settings, context) ? [shellFor(settings), '-c', command] : splitWords(command);
}

export async function launchFor(argv: readonly string[], settings: CommandSettings, account: Account): Promise<Launch> {
  return {
    argv,
    cwd: folderFor(settings.cwd, account.user),
    env: environmentFor(settings, await inheritedEnvironment(settings, account)),
    identity: account.identity,
    umask: settings.umask,
  };
}

export function streamsFor(settings: CommandSettings): Pick<SupervisedCommand, 'stdin' | 'mergeStderr' | 'timeoutMs'> {
  const { stdin, stdin_raw_newlines, redirect_stderr = false, timeout } = settings;
  return {
    stdin: stdin_raw_newlines ? stdin : stdin?.replaceAll('\\n', '\n'),
    mergeStderr: redirect_stderr,
    timeoutMs: timeout ? timeout * 1000 : undefined,
  };
}

/** Of the streams that a function returns, those that can be followed. */
export function liveStreams(shown: readonly OutputStream[], settings: CommandSettings): readonly OutputStream[] {
  return settings.hide_output || settings.output_encoding ? [] : shown;
}
