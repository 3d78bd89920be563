import { spawnSync } from 'node:child_process';
import {
  closeSync,
  constants,
  existsSync,
  fchownSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { createFolders } from './folders.ts';

interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly home: string;
}

/** Node has `initgroups` on every POSIX system, but its declarations leave it out. */
type PosixProcess = Required<Pick<NodeJS.Process, 'setgid' | 'setuid'>> & {
  initgroups(user: string, extraGroup: number): void;
};

function findAccount(user: string): Account | undefined {
  // getent also knows the accounts of a directory service.
  const lookup = spawnSync('getent', ['passwd', '--', user], { encoding: 'utf8', timeout: 10_000 });
  const table = lookup.status === 0 ? lookup.stdout : readFileSync('/etc/passwd', 'utf8');
  for (const row of table.split('\n')) {
    const [name, , uid, gid, , home] = row.split(':');
    if (name && home !== undefined && (name === user || uid === user)) {
      return { name, uid: Number(uid), gid: Number(gid), home };
    }
  }
  return undefined;
}

/**
 * The user may already own part of the tree and could swap a name for a link at any moment. So each entry is
 * opened without following links, changed through its descriptor, and its children are reached through that too.
 */
function handOver(path: string, account: Account): void {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    // Missing, a symbolic link, or a socket.
    if (['ENOENT', 'ELOOP', 'ENXIO', 'EOPNOTSUPP'].includes(codeOf(error) ?? '')) return;
    throw error;
  }
  try {
    const found = fstatSync(descriptor);
    if (found.isDirectory()) {
      const pinned = `/proc/self/fd/${descriptor}`;
      const folder = existsSync(pinned) ? pinned : path;
      for (const name of readdirSync(folder)) handOver(`${folder}/${name}`, account);
    }
    // A file with a second name may be someone else's.
    if (found.isDirectory() || (found.isFile() && found.nlink === 1)) fchownSync(descriptor, account.uid, account.gid);
  } finally {
    closeSync(descriptor);
  }
}

/** Folders made on the way stay root's, and must let the user through whatever the umask. */
function makeFolder(path: string, mode: number): void {
  if (lstatSync(path, { throwIfNoEntry: false })) return;
  makeFolder(dirname(path), 0o755);
  const umask = process.umask(0);
  try {
    createFolders(path, mode);
  } finally {
    process.umask(umask);
  }
}

/** Carries on as the configured `user`, who is first given `ownedPaths`. One that is missing is made as a folder. */
export function becomeUser(name: string | undefined, ownedPaths: readonly string[]): void {
  const uid = process.getuid?.();
  if (name === undefined || (name === 'root' && uid === 0)) return;
  const fault = (reason: string, cause?: unknown): MusterError =>
    new MusterError('CANNOT_BECOME_USER', `Cannot run as the configured user ${name}: ${reason}`, { cause });
  const account = findAccount(name);
  if (!account) throw fault('there is no such user');
  if (account.uid === uid) return;
  if (uid !== 0) throw fault(`only root can change user. Start as root or as ${name}, or remove the user option`);
  try {
    for (const path of ownedPaths) {
      makeFolder(path, 0o700);
      handOver(path, account);
    }
    const posix = process as unknown as PosixProcess;
    posix.initgroups(account.name, account.gid);
    posix.setgid(account.gid);
    posix.setuid(account.uid);
  } catch (error) {
    throw fault(messageOf(error), error);
  }
  Object.assign(process.env, { HOME: account.home, USER: account.name, LOGNAME: account.name });
}
