import { join } from 'node:path';
import { ExecutionError, encodeText, observed, operand, tryQuery } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { compareText } from '@muster/values';

export const GECOS_FIELDS = ['fullname', 'roomnumber', 'workphone', 'homephone', 'other'] as const;
export type Gecos = Record<(typeof GECOS_FIELDS)[number], string>;

export type UserInfo = Gecos & {
  name: string;
  passwd: string;
  uid: number;
  gid: number;
  /** Sorted, with the primary one. */
  groups: string[];
  home: string;
  shell: string;
};

export type GroupInfo = { name: string; passwd: string; gid: number; members: string[] };

/** Days, with -1 for a field that is not set. */
export type Ageing = Record<'lstchg' | 'min' | 'max' | 'warn' | 'inact' | 'expire', number>;
export type ShadowInfo = Ageing & { name: string; passwd: string };

type Database = 'passwd' | 'group' | 'shadow';

/** A directory service may be unreachable. */
const LOOKUP_TIMEOUT_MS = 60_000;

export function sortedNames(names: Iterable<string>): string[] {
  return [...new Set(names)].sort(compareText);
}

/** A value for one field of an account database, where a colon or a line break would start another. */
export function field(value: string, what: string): string {
  if (/[:\n\r\0]/.test(value)) throw new ExecutionError(`the ${what} must not contain a colon or a line break`);
  return value;
}

export function accountName(name: string): string {
  if (name.includes(',')) throw new ExecutionError(`${JSON.stringify(name)} is not a valid name of a user or group`);
  return field(operand(name, 'name of a user or group'), 'name of a user or group');
}

function parseEntries(text: string): string[][] {
  // Lines that start with a sign are NIS directives.
  return (text.match(/^[^#+\-\s].*:.*/gm) ?? []).map((line) => line.split(':'));
}

function groupOf([name = '', passwd = '', gid, members = '']: string[]): GroupInfo {
  return { name, passwd, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

/** The accounts of this machine, or those in the files under another root. */
export class Directory<Runtime extends Observer = Observer> {
  constructor(
    readonly runtime: Runtime,
    readonly root?: string | undefined,
  ) {}

  async user(name: string): Promise<UserInfo | undefined> {
    const entry = await this.#find('passwd', name);
    return entry && this.#userOf(entry, await this.#groupsOf(entry));
  }

  async users(): Promise<UserInfo[]> {
    const groups = await this.groups();
    return (await this.#all('passwd')).map((entry) => this.#userOf(entry, membershipsIn(groups, entry)));
  }

  async userNames(): Promise<string[]> {
    return sortedNames((await this.#all('passwd')).map(([name = '']) => name));
  }

  async group(key: string | number): Promise<GroupInfo | undefined> {
    const entry = await this.#find('group', key);
    return entry && groupOf(entry);
  }

  async groups(): Promise<GroupInfo[]> {
    return (await this.#all('group')).map(groupOf);
  }

  /** The groups that the shadow tools can edit. */
  localGroups(): GroupInfo[] {
    return this.#local('group').map(groupOf);
  }

  /** Whether useradd by default gives a new user a group of the same name. */
  makesUserGroups(): boolean {
    return /^\s*USERGROUPS_ENAB\s+"?yes\b/im.test(this.#read('login.defs'));
  }

  shadows(): ShadowInfo[] {
    return this.#local('shadow').map(([name = '', passwd = '', ...ages]) => {
      const days = (index: number): number => (ages[index] ? Number(ages[index]) : -1);
      return {
        name,
        passwd,
        lstchg: days(0),
        min: days(1),
        max: days(2),
        warn: days(3),
        inact: days(4),
        expire: days(5),
      };
    });
  }

  shadow(name: string): ShadowInfo | undefined {
    return this.shadows().find((entry) => entry.name === name);
  }

  #userOf([name = '', passwd = '', uid, gid, gecos = '', home = '', shell = '']: string[], groups: string[]): UserInfo {
    const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...rest] = gecos.split(',');
    const details = { fullname, roomnumber, workphone, homephone, other: rest.join(',') };
    return { gid: Number(gid), groups, home, name, passwd, shell, uid: Number(uid), ...details };
  }

  async #groupsOf(entry: string[]): Promise<string[]> {
    const local = this.localGroups();
    const names = membershipsIn(local, entry);
    if (this.root) return names;
    // A directory service often refuses to list all groups, but tells those of one user.
    const [name = ''] = entry;
    const { stdout } = await observed(this.runtime, `groups of user ${entry}`, () =>
      tryQuery(this.runtime, ['id', '-G', '--', name], { timeoutMs: LOOKUP_TIMEOUT_MS }),
    );
    for (const gid of (stdout.match(/\d+/g) ?? []).map(Number)) {
      const remote = local.some((group) => group.gid === gid) ? undefined : await this.group(gid);
      if (remote) names.push(remote.name);
    }
    return sortedNames(names);
  }

  /** Bytes that are not UTF-8 become U+FFFD, as they do in the output of getent. */
  #read(name: string): string {
    return encodeText(this.runtime.host.readSystemFile(join(this.root ?? '/', 'etc', name))).toString();
  }

  #local(database: Database): string[][] {
    return parseEntries(this.#read(database));
  }

  async #ask(database: Database, ...keys: string[]): Promise<string[][] | undefined> {
    if (this.root || !this.runtime.host.hasTool('getent')) return undefined;
    const { stdout } = await tryQuery(this.runtime, ['getent', '--', database, ...keys], {
      timeoutMs: LOOKUP_TIMEOUT_MS,
    });
    return parseEntries(stdout);
  }

  async #all(database: Database): Promise<string[][]> {
    return (await this.#ask(database)) ?? this.#local(database);
  }

  async #find(database: Database, key: string | number): Promise<string[] | undefined> {
    const local = this.#local(database).find(
      (entry) => (typeof key === 'number' ? Number(entry[2]) : entry[0]) === key,
    );
    // getent would take a name of digits for an id.
    if (local || (typeof key === 'string' && /^\d*$/.test(key))) return local;
    return (await this.#ask(database, String(key)))?.[0];
  }
}

/** A directory whose accounts may be changed. */
export type EditableDirectory = Directory<MinionRuntime>;

function membershipsIn(groups: readonly GroupInfo[], [name = '', , , gid]: string[]): string[] {
  const primary = groups.find((group) => group.gid === Number(gid));
  return sortedNames(
    groups.filter((group) => group === primary || group.members.includes(name)).map(({ name }) => name),
  );
}
