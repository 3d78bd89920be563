import { dirname, isAbsolute, join } from 'node:path';
import { ExecutionError, runTool, valued, when } from '@muster/host';
import { type Ageing, accountName, type EditableDirectory, field, GECOS_FIELDS, type Gecos } from './directory.ts';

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

/** Runs one of the shadow tools on these accounts. */
async function edit(
  { runtime, root }: EditableDirectory,
  program: string,
  args: readonly string[],
  stdin?: string,
): Promise<void> {
  await runTool(runtime, [program, ...(root ? ['--root', root] : []), ...args], { stdin });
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

export async function addUser(directory: EditableDirectory, user: NewUser): Promise<void> {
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
  if (createhome && home) directory.runtime.host.createFolders(join(directory.root ?? '/', dirname(home)), 0o755);
  await edit(directory, 'useradd', [...args, '--', name]);
}

export function modifyUser(directory: EditableDirectory, name: string, options: readonly string[]): Promise<void> {
  return edit(directory, 'usermod', [...options, '--', accountName(name)]);
}

export function deleteUser(directory: EditableDirectory, name: string, remove: boolean, force: boolean): Promise<void> {
  return edit(directory, 'userdel', [...when(remove, '-r'), ...when(force, '-f'), '--', accountName(name)]);
}

export function setPasswordHash(directory: EditableDirectory, name: string, hash: string): Promise<void> {
  if (hash === '') return edit(directory, 'usermod', ['-p', '', '--', accountName(name)]);
  return edit(directory, 'chpasswd', ['-e'], `${accountName(name)}:${field(hash, 'password hash')}\n`);
}

const AGEING_OPTIONS = { lstchg: '-d', min: '-m', max: '-M', warn: '-W', inact: '-I', expire: '-E' };

export function setAgeing(directory: EditableDirectory, name: string, days: Partial<Ageing>): Promise<void> {
  const options = Object.entries(AGEING_OPTIONS).flatMap(([key, option]) => valued(option, days[key as keyof Ageing]));
  return edit(directory, 'chage', [...options, '--', accountName(name)]);
}

export interface GroupIdentity {
  readonly gid?: number | undefined;
  readonly non_unique: boolean;
}

function gidOptions({ gid, non_unique }: GroupIdentity): string[] {
  return [...valued('-g', gid), ...when(non_unique && gid !== undefined, '-o')];
}

export function addGroup(
  directory: EditableDirectory,
  name: string,
  group: GroupIdentity & { system: boolean },
): Promise<void> {
  return edit(directory, 'groupadd', [...gidOptions(group), ...when(group.system, '-r'), '--', accountName(name)]);
}

export function renumberGroup(directory: EditableDirectory, name: string, group: GroupIdentity): Promise<void> {
  return edit(directory, 'groupmod', [...gidOptions(group), '--', accountName(name)]);
}

export function deleteGroup(directory: EditableDirectory, name: string): Promise<void> {
  return edit(directory, 'groupdel', ['--', accountName(name)]);
}

export function setMembers(directory: EditableDirectory, name: string, members: readonly string[]): Promise<void> {
  return edit(directory, 'gpasswd', ['-M', members.map(accountName).join(','), '--', accountName(name)]);
}

export function setMembership(
  directory: EditableDirectory,
  name: string,
  user: string,
  isMember: boolean,
): Promise<void> {
  return edit(directory, 'gpasswd', [isMember ? '-a' : '-d', accountName(user), '--', accountName(name)]);
}
