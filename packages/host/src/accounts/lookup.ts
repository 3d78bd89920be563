import { readFileSync } from 'node:fs';
import { ExecutionError } from '../errors.ts';
import type { Identity } from '../processes/launch.ts';
import { runProcess } from '../processes/run-process.ts';
import { findProgram, SYSTEM_PATH } from '../processes/which.ts';

export interface User {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

type Database = 'passwd' | 'group';

/** A directory service may be unreachable. */
const LOOKUP_TIMEOUT_MS = 30_000;

function entriesOf(text: string): string[][] {
  return text
    .split('\n')
    .map((line) => line.split(':'))
    .filter((fields) => /^\d+$/.test(fields[2] ?? ''));
}

function localEntries(database: Database): string[][] {
  try {
    return entriesOf(readFileSync(`/etc/${database}`, 'utf8'));
  } catch {
    return [];
  }
}

/** Asks the name service, which also knows the accounts in LDAP and the like. */
async function ask(program: string, args: readonly string[]): Promise<string | undefined> {
  const path = findProgram(program, SYSTEM_PATH);
  if (!path) return undefined;
  const { stdout, retcode, timedOut } = await runProcess({ argv: [path, ...args], timeoutMs: LOOKUP_TIMEOUT_MS });
  if (timedOut) throw new ExecutionError(`the name service did not answer ${program} ${args.join(' ')}`);
  return retcode === 0 ? stdout.toString() : undefined;
}

async function findEntry(database: Database, key: string | number): Promise<string[] | undefined> {
  const matches = (fields: string[]): boolean => (typeof key === 'number' ? Number(fields[2]) : fields[0]) === key;
  const local = localEntries(database).find(matches);
  if (local || key === '') return local;
  // A directory may answer under another spelling of the name, so its entry is taken as it is.
  return entriesOf((await ask('getent', ['--', database, String(key)])) ?? '')[0];
}

/** Finds a user by name, or by uid. */
export async function findUser(key: string | number): Promise<User | undefined> {
  const entry = await findEntry('passwd', key);
  if (!entry) return undefined;
  const [name = '', , uid, gid, , home = '', shell = ''] = entry;
  return { name, uid: Number(uid), gid: Number(gid), home, shell };
}

/** Finds a group by name, or by gid. */
export async function findGroup(key: string | number): Promise<Group | undefined> {
  const entry = await findEntry('group', key);
  if (!entry) return undefined;
  const [name = '', , gid, members = ''] = entry;
  return { name, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

/** The ids that a login gives `user`, with `gid` as the primary group. */
export async function identityOf(user: User, gid = user.gid): Promise<Identity> {
  const listed = (await ask('id', ['-G', '--', user.name]))?.match(/\d+/g);
  const memberships =
    listed ??
    localEntries('group')
      .filter((fields) => fields[3]?.split(',').includes(user.name))
      .map((fields) => fields[2]);
  return { uid: user.uid, gid, groups: [...new Set([gid, user.gid, ...memberships.map(Number)])] };
}
