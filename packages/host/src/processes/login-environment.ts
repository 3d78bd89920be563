import { readFile } from 'node:fs/promises';
import type { User } from '../accounts/lookup.ts';
import { parseAssignments } from '../files/assignments.ts';
import type { Environment, Identity } from './launch.ts';
import { runProcess } from './run-process.ts';
import { SYSTEM_PATH } from './which.ts';

const PROFILE_TIMEOUT_MS = 10_000;
/** Parts the variables from whatever the profile prints. */
const MARKER = 'muster-environment-follows';
/** These describe the shell that was asked, not the login. */
const TRANSIENT = ['_', 'PWD', 'OLDPWD', 'SHLVL'];

/** The variables that `user` has after logging in to `shell`. Version managers, for one, set the PATH in a profile. */
export async function loginEnvironment(user: User, identity: Identity, shell: string): Promise<Environment> {
  const system = parseAssignments(await readFile('/etc/environment', 'utf8').catch(() => ''));
  const account = { HOME: user.home, USER: user.name, LOGNAME: user.name, SHELL: shell };
  const initial = { PATH: SYSTEM_PATH, LANG: process.env.LANG, ...Object.fromEntries(system), ...account };
  const { stdout } = await runProcess({
    argv: [shell, '-l', '-c', `echo ${MARKER}; exec /usr/bin/env -0`],
    cwd: '/',
    env: initial,
    identity,
    timeoutMs: PROFILE_TIMEOUT_MS,
    outputLimit: 1024 * 1024,
  });
  const [, listing] = stdout.toString().split(`${MARKER}\n`);
  if (!listing) return initial;
  const variables = [...listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(
    ([, name = '', value]) => [name, value] as const,
  );
  return Object.fromEntries(variables.filter(([name]) => !TRANSIENT.includes(name)));
}
