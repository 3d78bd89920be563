import { chmodSync, closeSync, constants, fchmodSync, lchownSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, type Schema, t } from '@muster/values';
import { findGroup, findUser } from '../accounts/lookup.ts';
import { ExecutionError } from '../errors.ts';
import { type Observing, observed } from '../observations.ts';
import { existing, lookThrough, nativePath, realPath } from './paths.ts';

export type Account = string | number;

export const account: Schema<Account> = t.custom('a name or a numeric id', (value) =>
  typeof value === 'string' || (typeof value === 'number' && Number.isInteger(value) && value >= 0) ? value : undefined,
);

/** YAML has already read `0644` as 644, so the digits count and not the number. */
export function parseMode(text: string): number | undefined {
  const digits = /^['"]?(?:0o)?0*([0-7]{1,4})['"]?$/.exec(text)?.[1];
  return digits === undefined ? undefined : Number.parseInt(digits, 8);
}

export const fileMode: Schema<number> = t.text.refined('an octal mode, such as 0644', parseMode);

export const modeOrKeep: Schema<number | 'keep'> = t.text.refined('an octal mode, such as 0644, or keep', (text) =>
  text.toLowerCase() === 'keep' ? 'keep' : parseMode(text),
);

export function modeText(mode: number): string {
  return (mode & 0o7777).toString(8).padStart(4, '0');
}

/** Who should own a path, and its mode. What is left out stays as it is. */
export interface Access {
  /** As the state spells it, which is how a change is reported. */
  readonly user?: Account | undefined;
  readonly group?: Account | undefined;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
  readonly mode?: number | undefined;
}

export interface Held {
  readonly uid: number;
  readonly gid: number;
  readonly mode: number;
}

export type AccessChanges = { user?: Account; group?: Account; mode?: string };

/** An id needs no account: files are often owned by the users of a container. */
async function idOf(runtime: Observing, kind: 'user' | 'group', name: Account): Promise<number | undefined> {
  if (typeof name === 'number') return name;
  const id = await observed(runtime, `id of ${kind} ${name}`, async () =>
    kind === 'user' ? (await findUser(name))?.uid : (await findGroup(name))?.gid,
  );
  return id ?? (/^\d+$/.test(name) ? Number(name) : undefined);
}

/** Looks up the ids. An account that does not exist has none, and `missingAccount` says so. */
export async function ownerOf(runtime: Observing, names: Pick<Access, 'user' | 'group'>): Promise<Access> {
  const [user, group] = [names.user, names.group].map((name) => (name === '' ? undefined : name));
  return {
    user,
    group,
    uid: user === undefined ? undefined : await idOf(runtime, 'user', user),
    gid: group === undefined ? undefined : await idOf(runtime, 'group', group),
  };
}

export function missingAccount({ user, group, uid, gid }: Access): string | undefined {
  if (user !== undefined && uid === undefined) return `There is no user ${user}`;
  return group !== undefined && gid === undefined ? `There is no group ${group}` : undefined;
}

export async function existingOwner(runtime: Observing, names: Pick<Access, 'user' | 'group'>): Promise<Access> {
  const owner = await ownerOf(runtime, names);
  const problem = missingAccount(owner);
  if (problem) throw new ExecutionError(problem);
  return owner;
}

export async function userName(runtime: Observing, uid: number): Promise<Account> {
  return observed(runtime, `name of user ${uid}`, async () => (await findUser(uid))?.name ?? uid);
}

export async function groupName(runtime: Observing, gid: number): Promise<Account> {
  return observed(runtime, `name of group ${gid}`, async () => (await findGroup(gid))?.name ?? gid);
}

export function accessChanges({ user, group, uid, gid, mode }: Access, held: Held): AccessChanges {
  const changes: AccessChanges = {};
  if (user !== undefined && uid !== held.uid) changes.user = user;
  if (group !== undefined && gid !== held.gid) changes.group = group;
  if (mode !== undefined && mode !== (held.mode & 0o7777)) changes.mode = modeText(mode);
  return changes;
}

export function isEmpty(changes: object): boolean {
  return Object.keys(changes).length === 0;
}

/** Who would own a file that this process made at `path`. */
export function creatorAt(path: string): { uid: number; gid: number } {
  const parent = lookThrough(dirname(path));
  return {
    uid: process.geteuid?.() ?? 0,
    gid: parent && parent.mode & 0o2000 ? parent.gid : (process.getegid?.() ?? 0),
  };
}

/** Whoever owns the folder could swap the file for a link just before a plain chmod. */
function chmodWithoutFollowing(path: string | Buffer, mode: number): void {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    chmodSync(path, mode);
    return;
  }
  try {
    fchmodSync(descriptor, mode);
  } finally {
    closeSync(descriptor);
  }
}

/** Corrects the path itself, unless `followLinks`. A link has an owner but no mode. */
export function setAccess(given: string, { uid, gid, mode }: Access, followLinks = false): void {
  const path = nativePath(followLinks ? realPath(given) : given);
  const stats = existing(given, followLinks);
  const changesOwner = (uid ?? stats.uid) !== stats.uid || (gid ?? stats.gid) !== stats.gid;
  if (changesOwner) lchownSync(path, uid ?? -1, gid ?? -1);
  // After chown, which clears the setuid and setgid bits.
  if (mode === undefined || stats.isSymbolicLink() || (!changesOwner && mode === (stats.mode & 0o7777))) return;
  // Opening a device can act on it.
  if (stats.isFile() || stats.isDirectory()) chmodWithoutFollowing(path, mode);
  else chmodSync(path, mode);
}

/** The mode for folders made on the way to a file: whoever may use the file may enter them. */
export function folderModeFor(mode: number | undefined): number | undefined {
  if (mode === undefined) return undefined;
  return [0o100, 0o10, 0o1].reduce((bits, enter) => (bits & (enter * 7) ? bits | enter : bits), mode & 0o777);
}
