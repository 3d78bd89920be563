import { dirname, isAbsolute, join } from 'node:path';
import { createFolders } from '@muster/config';
import { ExecutionError, valued, when } from '@muster/host';
import { type Ageing, accountName, type Directory, field, GECOS_FIELDS, type Gecos } from './directory.ts';

export interface NewUser {
  readonly name: string;
  readonly uid?: number | undefined;
  readonly gid?: number | string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly home?: string | undefined;
  readonly shell?: string | undefined;
  readonly gecos: Partial<Gecos>;
  readonly unique: boolean;
  readonly system: boolean;
  readonly createhome: boolean;
  readonly nologinit: boolean;
  readonly usergroup?: boolean | undefined;
}

export function gecosText(gecos: Partial<Gecos>): string {
  const parts = GECOS_FIELDS.map((name) => {
    const text = field(gecos[name] ?? '', name);
    // A command line cannot carry such bytes, and usermod rewrites all the parts at once.
    if (text.includes('\uFFFD'))
      throw new ExecutionError(`the ${name} is not UTF-8 and would be damaged, so give it too`);
    // Only the last part can hold the separator.
    if (name !== 'other' && text.includes(',')) throw new ExecutionError(`the ${name} must not contain a comma`);
    return text;
  });
  return parts.join(',').replace(/,+$/, '');
}

export function homePath(home: string): string {
  if (!isAbsolute(home)) throw new ExecutionError(`the home ${home} is not an absolute path`);
  return field(home, 'home');
}

export async function addUser(directory: Directory, user: NewUser): Promise<void> {
  const { name, uid, gid, groups = [], home, shell, createhome, usergroup } = user;
  // useradd refuses to make a group that exists, so a user who is to have it joins it.
  const wantsOwnGroup = gid === undefined && (usergroup ?? directory.makesUserGroups());
  const ownGroup = wantsOwnGroup && (await directory.group(name)) ? name : undefined;
  const primary = gid ?? ownGroup;
  const args = [
    ...valued('-u', uid),
    ...when(!user.unique && uid !== undefined, '-o'),
    ...valued('-g', primary),
    ...when(primary === undefined && usergroup !== undefined, usergroup ? '-U' : '-N'),
    ...valued('-G', groups.map(accountName).join(',') || undefined),
    ...valued('-d', home && homePath(home)),
    ...valued('-s', shell && field(shell, 'shell')),
    ...valued('-c', gecosText(user.gecos) || undefined),
    createhome ? '-m' : '-M',
    ...when(user.system, '-r'),
    ...when(user.nologinit, '-l'),
  ];
  accountName(name);
  // Older versions of useradd make only the last folder.
  if (createhome && home) createFolders(join(directory.root ?? '/', dirname(home)), 0o755);
  await directory.edit('useradd', [...args, '--', name]);
}

export function modifyUser(directory: Directory, name: string, options: readonly string[]): Promise<void> {
  return directory.edit('usermod', [...options, '--', accountName(name)]);
}

export function deleteUser(directory: Directory, name: string, remove: boolean, force: boolean): Promise<void> {
  return directory.edit('userdel', [...when(remove, '-r'), ...when(force, '-f'), '--', accountName(name)]);
}

export function setPasswordHash(directory: Directory, name: string, hash: string): Promise<void> {
  if (hash === '') return directory.edit('usermod', ['-p', '', '--', accountName(name)]);
  return directory.edit('chpasswd', ['-e'], `${accountName(name)}:${field(hash, 'password hash')}\n`);
}

const AGEING_OPTIONS = { lstchg: '-d', min: '-m', max: '-M', warn: '-W', inact: '-I', expire: '-E' };

export function setAgeing(directory: Directory, name: string, days: Partial<Ageing>): Promise<void> {
  const options = Object.entries(AGEING_OPTIONS).flatMap(([key, option]) => valued(option, days[key as keyof Ageing]));
  return directory.edit('chage', [...options, '--', accountName(name)]);
}

export interface GroupIdentity {
  readonly gid?: number | undefined;
  readonly non_unique: boolean;
}

function gidOptions({ gid, non_unique }: GroupIdentity): string[] {
  return [...valued('-g', gid), ...when(non_unique && gid !== undefined, '-o')];
}

export function addGroup(
  directory: Directory,
  name: string,
  group: GroupIdentity & { system: boolean },
): Promise<void> {
  return directory.edit('groupadd', [...gidOptions(group), ...when(group.system, '-r'), '--', accountName(name)]);
}

export function renumberGroup(directory: Directory, name: string, group: GroupIdentity): Promise<void> {
  return directory.edit('groupmod', [...gidOptions(group), '--', accountName(name)]);
}

export function deleteGroup(directory: Directory, name: string): Promise<void> {
  return directory.edit('groupdel', ['--', accountName(name)]);
}

export function setMembers(directory: Directory, name: string, members: readonly string[]): Promise<void> {
  return directory.edit('gpasswd', ['-M', members.map(accountName).join(','), '--', accountName(name)]);
}

export function setMembership(directory: Directory, name: string, user: string, isMember: boolean): Promise<void> {
  return directory.edit('gpasswd', [isMember ? '-a' : '-d', accountName(user), '--', accountName(name)]);
}
