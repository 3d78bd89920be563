import { dirname } from 'node:path';
import { type Host, hashKeeping, type ReadOnlyHost, when } from '@muster/host';
import type { MinionRuntime, Step } from '@muster/runtime';
import type { StepResult } from '@muster/states';
import type { Plain } from '@muster/values';
import {
  type Ageing,
  Directory,
  field,
  GECOS_FIELDS,
  type GroupInfo,
  type ShadowInfo,
  sortedNames,
  type UserInfo,
} from './directory.ts';
import { gecosText, homePath, modifyUser, setAgeing, setMembership, setPasswordHash } from './edits.ts';
import type { WantedUser } from './user-parameters.ts';

export const REDACTED = 'XXX-REDACTED-XXX';

export type Changes = Record<string, Plain | undefined>;

/** One difference between an account and what is wanted. */
export interface UserStep extends Step {
  /** Fit to show, so never a hash. */
  readonly description: string;
}

/** The fields that differ, with their new values but without a hash. */
export function newValues(before: Changes | undefined, after: Changes | undefined): Changes {
  const differing = Object.entries(after ?? {}).filter(([key, value]) => `${value}` !== `${before?.[key]}`);
  return Object.fromEntries(differing.map(([key, value]) => [key, key === 'passwd' ? REDACTED : value]));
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

export function shadowSteps(wanted: WantedUser, found: ShadowInfo | undefined): UserStep[] {
  const { name, date } = wanted;
  const current = found?.passwd ?? '!';
  const hash = wantedHash(wanted, current);
  const password = { passwd: REDACTED };
  const setPassword = async (acting: MinionRuntime): Promise<StepResult> => {
    const directory = new Directory(acting);
    await setPasswordHash(directory, name, hash);
    // The tool also enters the day of the change, which stays unless a later step sets it.
    const { lstchg, ...others } = newValues(found, directory.shadow(name));
    return { changes: { ...password, ...others, lstchg: date === undefined ? lstchg : undefined } };
  };
  const steps: UserStep[] =
    hash === current ? [] : [{ description: 'password', changes: password, apply: setPassword }];
  for (const [parameter, key] of AGEING) {
    const days = wanted[parameter];
    // A new password resets the day of the last change.
    const isReset = key === 'lstchg' && hash !== current;
    if (days === undefined || (days === found?.[key] && !isReset)) continue;
    steps.push({
      description: `${parameter} ${days}`,
      changes: days === found?.[key] ? password : { [key]: days },
      apply: (acting) => setAgeing(new Directory(acting), name, { [key]: days }),
    });
  }
  return steps;
}

interface MembershipEdit {
  readonly group: string;
  readonly isMember: boolean;
}

/** Goes group by group, since `usermod -G` cannot name the groups that a directory service holds. */
export function membershipEdits(
  directory: Directory,
  wanted: WantedUser,
  found: UserInfo,
  listed: readonly string[],
  primary: GroupInfo | undefined,
): MembershipEdit[] {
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
  return [
    ...[...joined, ...(keepsFormer ? [former.name] : [])].map((group) => ({ group, isMember: true })),
    ...left.map((group) => ({ group, isMember: false })),
  ];
}

/** The groups that a user has once the primary one is that of `gid`. */
async function groupsWithGid(directory: Directory, found: UserInfo, gid: number): Promise<string[]> {
  if (gid === found.gid) return found.groups;
  const [former, primary] = [await directory.group(found.gid), await directory.group(gid)];
  const kept = found.groups.filter((group) => group !== former?.name || former.members.includes(found.name));
  return sortedNames([...kept, ...(primary ? [primary.name] : [])]);
}

/** The steps for the passwd and group files. */
export async function accountSteps(
  directory: Directory,
  wanted: WantedUser,
  found: UserInfo,
  gid: number,
  edits: readonly MembershipEdit[],
): Promise<UserStep[]> {
  const start = await groupsWithGid(directory, found, gid);
  const groupsAfter = (count: number): string[] => {
    const done = edits.slice(0, count);
    const kept = start.filter((group) => !done.some((edit) => edit.group === group));
    return sortedNames([...kept, ...done.filter(({ isMember }) => isMember).map(({ group }) => group)]);
  };
  // The primary group and a supplementary one may only trade places.
  const isRegrouped = `${groupsAfter(edits.length)}` !== `${found.groups}`;
  return [
    ...passwdSteps(directory.runtime.host, wanted, found, { gid, groups: isRegrouped ? start : undefined }),
    ...edits.map(
      ({ group, isMember }, index): UserStep => ({
        description: `${isMember ? 'join' : 'leave'} ${group}`,
        changes: isRegrouped ? { groups: groupsAfter(index + 1) } : { gid },
        apply: (acting) => setMembership(new Directory(acting), group, wanted.name, isMember),
      }),
    ),
  ];
}

function makeHome(host: Host, home: string, uid: number, gid: number): void {
  host.createFolders(dirname(home), 0o755);
  host.fs.mkdirSync(home, { mode: 0o755 });
  host.fs.lchownSync(home, uid, gid);
}

function passwdSteps(
  host: ReadOnlyHost,
  wanted: WantedUser,
  found: UserInfo,
  { gid, groups }: { readonly gid: number; readonly groups: string[] | undefined },
): UserStep[] {
  const { name, uid = found.uid } = wanted;
  const [home, shell] = [wanted.home || found.home, wanted.shell || found.shell];
  const steps: UserStep[] = [];
  const modify = (description: string, changes: Changes, ...options: string[]): void =>
    void steps.push({ description, changes, apply: (acting) => modifyUser(new Directory(acting), name, options) });

  if (uid !== found.uid) modify(`uid ${uid}`, { uid }, '-u', String(uid), ...when(!wanted.unique, '-o'));
  if (gid !== found.gid) modify(`gid ${gid}`, { gid, groups }, '-g', String(gid));
  if (shell !== found.shell) modify(`shell ${shell}`, { shell }, '-s', field(shell, 'shell'));
  const details = GECOS_FIELDS.filter((key) => wanted[key] !== undefined && wanted[key] !== found[key]);
  if (details.length > 0) {
    const changes = Object.fromEntries(details.map((key) => [key, wanted[key]]));
    modify(
      details.map((key) => `${key} ${wanted[key]}`).join(', '),
      changes,
      '-c',
      gecosText({ ...found, ...changes }),
    );
  }
  const isMoved = home.replace(/\/+$/, '') !== found.home.replace(/\/+$/, '');
  if (isMoved) modify(`home ${home}`, { home }, '-d', homePath(home), ...when(wanted.persist_home, '-m'));
  if (wanted.createhome && home !== '' && !host.exists(homePath(home))) {
    // Moving the old home there may have made it by then.
    const apply = (acting: MinionRuntime): void =>
      host.exists(home) ? undefined : makeHome(acting.host, home, uid, gid);
    steps.push({ description: `create ${home}`, changes: { home }, apply });
  }
  return steps;
}
