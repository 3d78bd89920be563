import { createHash } from 'node:crypto';
import { userInfo } from 'node:os';
import { type MinionConfig, MUSTER_VERSION, SALT_VERSION } from '@muster/config';
import type { Grains, Machine } from './machine.ts';

/** The Python that Salt's own packages carry, for a machine that has none. Trees test `pythonversion[0]`. */
const STAND_IN_PYTHON = [3, 10, 0];

function pythonGrains(machine: Machine): Grains {
  for (const prefix of ['/usr', '/usr/local']) {
    const executable = `${prefix}/bin/python3`;
    const [, series, minor] = /(3\.(\d+))\w?$/.exec(machine.resolve(executable) ?? '') ?? [];
    if (!series) continue;
    const micro = /PY_MICRO_VERSION\s+(\d+)/.exec(machine.read(`${prefix}/include/python${series}/patchlevel.h`));
    return { pythonexecutable: executable, pythonversion: [3, Number(minor), Number(micro?.[1] ?? 0), 'final', 0] };
  }
  return { pythonversion: [...STAND_IN_PYTHON, 'final', 0] };
}

function accountGrains(machine: Machine): Grains {
  const uid = process.geteuid?.() ?? 0;
  const gid = process.getegid?.() ?? 0;
  const group = new RegExp(`^([^:\\n]+):[^:\\n]*:${gid}:`, 'm').exec(machine.read('/etc/group'))?.[1];
  let username = String(uid);
  try {
    username = userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
  }
  return { uid, gid, username, groupname: group ?? String(gid) };
}

function workingDirectory(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It has been removed.
    return undefined;
  }
}

/** Salt's number for an id. Trees use it as a database's replication id, so it must survive a migration. */
function serverId(id: string): number {
  return createHash('sha256').update(id).digest().readUInt32BE(28) % 2 ** 31;
}

/** The grains that describe the minion itself. */
export function runtimeGrains(machine: Machine, { id, master }: MinionConfig): Grains {
  const { PATH = '', SHELL } = machine.facts.env;
  return {
    id,
    server_id: serverId(id),
    master: master.length === 1 ? master[0] : master,
    pid: process.pid,
    cwd: workingDirectory(),
    ...accountGrains(machine),
    path: PATH,
    systempath: PATH.split(':'),
    shell: SHELL || '/bin/sh',
    ...pythonGrains(machine),
    saltversion: SALT_VERSION,
    saltversioninfo: SALT_VERSION.split('.').map(Number),
    musterversion: MUSTER_VERSION,
  };
}
