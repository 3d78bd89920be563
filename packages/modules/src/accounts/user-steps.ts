import { existsSync } from 'node:fs';
import { lchown, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { hashKeeping, when } from '@muster/host';
import {
  type Ageing,
  type Directory,
  field,
  GECOS_FIELDS,
  type GroupInfo,
  type ShadowInfo,
  type UserInfo,
} from './directory.ts';
import { gecosText, homePath, modifyUser, setAgeing, setMembership, setPasswordHash } from './edits.ts';
import type { WantedUser } from './user-parameters.ts';

/** One difference between an account and what is wanted. */
export interface Step {
  /** Fit to show, so never a hash. */
  readonly description: string;
  run(): Promise<void>;
}

/** Each parameter with its field in the shadow file. */
export const AGEING = [
  ['date', 'lstchg'],
  ['mindays', 'min'],
  ['maxdays', 'max'],
  ['inactdays', 'inact'],
  ['warndays', 'warn'],
  ['expire', 'expire'],
] as const satisfies readonly (readonly [keyof WantedUser, keyof Ageing])[];

function wantedHash(wanted: WantedUser, current: string): string {
  const { password, hash_password, enforce_password, empty_password, password_lock } = wanted;
  const unlocked = current.replace(/^!+/, '');
  let hash = current;
  if (empty_password) hash = '';
  else if (password && (enforce_password || /^!!?$/.test(current))) {
    hash = hash_password ? hashKeeping(password, unlocked) : field(password, 'password hash');
  }
  if (password_lock) return hash.startsWith('!') ? hash : `!${hash}`;
  // Unlocking an account that has no password would open it to anyone.
  return password_lock === false && hash === current && unlocked !== '' ? unlocked : hash;
}

export function managesShadow(wanted: WantedUser): boolean {
  const { password, empty_password, password_lock } = wanted;
  const hasAgeing = AGEING.some(([parameter]) => wanted[parameter] !== undefined);
  return Boolean(password) || empty_password || password_lock !== undefined || hasAgeing;
}

export function shadowSteps(directory: Directory, wanted: WantedUser, found: ShadowInfo | undefined): Step[] {
  const { name } = wanted;
  const current = found?.passwd ?? '!';
  const hash = wantedHash(wanted, current);
  const steps: Step[] = [];
  if (hash !== current) steps.push({ description: 'password', run: () => setPasswordHash(directory, name, hash) });
  for (const [parameter, key] of AGEING) {
    const days = wanted[parameter];
    // A new password resets the day of the last change.
    const isReset = key === 'lstchg' && hash !== current;
    if (days === undefined || (days === found?.[key] && !isReset)) continue;
    steps.push({ description: `${parameter} ${days}`, run: () => setAgeing(directory, name, { [key]: days }) });
  }
  return steps;
}

/** Goes group by group, since `usermod -G` cannot name the groups that a directory service holds. */
export function membershipSteps(
  directory: Directory,
  wanted: WantedUser,
  found: UserInfo,
  listed: readonly string[],
  primary: GroupInfo | undefined,
): Step[] {
  const { name, groups, optional_groups, remove_groups } = wanted;
  const isExact = remove_groups && (groups !== undefined || Boolean(optional_groups?.length));
  const local = directory.localGroups();
  const former = local.find(({ gid, members }) => gid === found.gid && gid !== primary?.gid && !members.includes(name));
  // Without an exact list no group is lost, not even a primary one that is being replaced.
  const keepsFormer = former !== undefined && (!isExact || listed.includes(former.name));
  const joined = listed.filter((group) => !found.groups.includes(group) && group !== primary?.name);
  const left = local
    .filter((group) => isExact && group.members.includes(name) && group.gid !== primary?.gid)
    .map((group) => group.name)
    .filter((group) => !listed.includes(group));
  const step = (group: string, isMember: boolean): Step => ({
    description: `${isMember ? 'join' : 'leave'} ${group}`,
    run: () => setMembership(directory, group, name, isMember),
  });
  return [
    ...[...joined, ...(keepsFormer ? [former.name] : [])].map((group) => step(group, true)),
    ...left.map((group) => step(group, false)),
  ];
}

async function makeHome(home: string, uid: number, gid: number): Promise<void> {
  createFolders(dirname(home), 0o755);
  await mkdir(home, { mode: 0o755 });
  await lchown(home, uid, gid);
}

export function passwdSteps(directory: Directory, wanted: WantedUser, found: UserInfo, gid: number): Step[] {
  const { name, uid = found.uid } = wanted;
  const [home, shell] = [wanted.home || found.home, wanted.shell || found.shell];
  const steps: Step[] = [];
  const modify = (description: string, ...options: string[]): void =>
    void steps.push({ description, run: () => modifyUser(directory, name, options) });

  if (uid !== found.uid) modify(`uid ${uid}`, '-u', String(uid), ...when(!wanted.unique, '-o'));
  if (gid !== found.gid) modify(`gid ${gid}`, '-g', String(gid));
  if (shell !== found.shell) modify(`shell ${shell}`, '-s', field(shell, 'shell'));
  const details = GECOS_FIELDS.filter((key) => wanted[key] !== undefined && wanted[key] !== found[key]);
  if (details.length > 0) {
    const gecos = { ...found, ...Object.fromEntries(details.map((key) => [key, wanted[key]])) };
    modify(details.map((key) => `${key} ${wanted[key]}`).join(', '), '-c', gecosText(gecos));
  }
  const isMoved = home.replace(/\/+$/, '') !== found.home.replace(/\/+$/, '');
  if (isMoved) modify(`home ${home}`, '-d', homePath(home), ...when(wanted.persist_home, '-m'));
  if (wanted.createhome && home !== '' && !existsSync(homePath(home))) {
    // Moving the old home there may have made it by then.
    const run = async (): Promise<void> => (existsSync(home) ? undefined : makeHome(home, uid, gid));
    steps.push({ description: `create ${home}`, run });
  }
  return steps;
}
