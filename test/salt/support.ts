import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, inject } from 'vitest';
import { signalGroup } from '../support/signals.ts';

export { RELEASES } from './install.ts';

export const saltCommand = (release, name) => join(inject('venvs'), `s${release}`, 'bin', name);
/**
 * With SALT_CONFIG_DIR in its environment, a process ends with the fleet. SPT_NOENV keeps Salt from writing its process
 * titles over that environment.
 */
const environmentOf = (fleet) => ({ ...process.env, SALT_CONFIG_DIR: fleet.configDir, SPT_NOENV: '1' });

/** A stock daemon. `signal` reaches all of its processes. */
export function launchSalt(fleet, release, command, configDir) {
  const log = openSync(join(configDir, 'output'), 'a');
  const child = spawn(saltCommand(release, command), ['-c', configDir], {
    env: environmentOf(fleet),
    detached: true,
    stdio: ['ignore', log, log],
  });
  const exited = once(child, 'exit');
  const signal = (name) => signalGroup(child.pid, name);
  const stop = (name) => {
    if (child.exitCode === null && child.signalCode === null) signal(name);
    return exited;
  };
  return fleet.adopt({ pid: child.pid, exited, signal, stop });
}

export async function runSalt(fleet, release, command, configDir, ...args) {
  const run = promisify(execFile)(saltCommand(release, command), ['-c', configDir, '--out=json', ...args], {
    env: environmentOf(fleet),
  });
  return JSON.parse((await run).stdout);
}

export function launchSaltMinion(fleet, release, id, settings = {}) {
  const configDir = fleet.configureMinion(id, { user: userInfo().username, acceptance_wait_time: 1, ...settings });
  return { ...launchSalt(fleet, release, 'salt-minion', configDir), configDir };
}

export async function startSaltMinion(fleet, release, id, settings) {
  const minion = launchSaltMinion(fleet, release, id, settings);
  await expect.poll(() => fleet.tagged(`salt/minion/${id}/start`)).not.toHaveLength(0);
  return minion;
}

export function presenceOf(fleet, id) {
  return fleet.events
    .filter(({ tag }) => tag.startsWith(`muster/presence/${id}/`))
    .map(({ data }) => `${data.change} ${data.reason}`);
}
