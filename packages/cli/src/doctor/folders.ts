import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findUser, type User } from '@muster/host';
import { codeOf, messageOf } from '@muster/values';
import { type Finding, note, ok, problem, shellWord } from './finding.ts';

const MIB = 1024 * 1024;
const FULL_BELOW_MIB = 4;
const LOW_BELOW_MIB = 100;
const AS_OWNER = 'Run this command as root, or as the user that the daemon runs as.';

export interface Folders {
  readonly user: string | undefined;
  /** Those that the daemon makes and writes in. */
  readonly owned: readonly string[];
  readonly keyDir: string;
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function checkWritable(folder: string): Finding[] {
  const existing = nearestExisting(folder);
  if (!statSync(existing).isDirectory())
    return [problem('permissions', `${existing} is not a folder`, 'Move it away.')];
  try {
    accessSync(existing, constants.W_OK | constants.X_OK);
    return [];
  } catch (error) {
    return [
      codeOf(error) === 'EROFS'
        ? problem('permissions', `${existing} is on a read-only file system`, 'Mount it for writing.')
        : problem(
            'permissions',
            `This user cannot write in ${existing}`,
            `${AS_OWNER} If you do, give that user ${folder}.`,
          ),
    ];
  }
}

/** A daemon that starts as root gives its own folders to its user, but not those above them. */
function checkReachable(folder: string, { name, uid, gid }: User): Finding[] {
  const above = nearestExisting(dirname(folder));
  const asUser = [`--reuid=${uid}`, `--regid=${gid}`, '--init-groups'];
  if (spawnSync('setpriv', [...asUser, 'test', '-x', above]).status !== 1) return [];
  return [
    problem(
      'permissions',
      `The user ${name} cannot reach ${above}`,
      'Let that user through it, and through each folder above it, with chmod.',
    ),
  ];
}

async function checkUser({ user, owned }: Folders): Promise<Finding[]> {
  if (user === undefined) return [];
  const account = await findUser(/^\d+$/.test(user) ? Number(user) : user);
  if (!account) return [problem('permissions', `There is no user ${user}`, 'Create it, or change the option user.')];
  const uid = process.getuid?.();
  if (account.uid === uid) return [];
  if (uid !== 0) return [problem('permissions', `The daemon runs as ${user}`, AS_OWNER)];
  return owned.flatMap((folder) => checkReachable(folder, account));
}

function checkSecrecy(keyDir: string): Finding[] {
  if (!existsSync(keyDir) || (statSync(keyDir).mode & constants.S_IXOTH) === 0) return [];
  return readdirSync(keyDir)
    .map((name) => join(keyDir, name))
    .filter((path) => /\.(pem|keys)$/.test(path) && statSync(path).mode & constants.S_IROTH)
    .map((path) =>
      problem('permissions', `Others may read the private key ${path}`, `Run: chmod 600 ${shellWord(path)}`),
    );
}

function checkDisks(folders: readonly string[]): Finding[] {
  const byDevice = new Map(folders.map(nearestExisting).map((path) => [statSync(path).dev, path]));
  return [...byDevice.values()].map((path) => {
    const { bavail, bfree, bsize, files, ffree } = statfsSync(path);
    const freeMib = Math.floor(((process.getuid?.() === 0 ? bfree : bavail) * bsize) / MIB);
    const text = `${freeMib} MiB are free at ${path}`;
    const advice = 'Make room there. No job runs while the disk is full.';
    // Some file systems have no fixed number of inodes, and report none.
    if (files > 0 && ffree === 0) return problem('disk', `No inodes are free at ${path}`, advice);
    if (freeMib < FULL_BELOW_MIB) return problem('disk', text, advice);
    return freeMib < LOW_BELOW_MIB ? note('disk', text, advice) : ok('disk', text);
  });
}

export async function checkFolders(folders: Folders): Promise<Finding[]> {
  try {
    const faults = [
      ...(await checkUser(folders)),
      ...folders.owned.flatMap(checkWritable),
      ...checkSecrecy(folders.keyDir),
    ];
    // Folders that are not there yet may fail on the same one above them.
    const distinct = [...new Map(faults.map((fault) => [fault.text, fault])).values()];
    const permissions = distinct.length > 0 ? distinct : [ok('permissions', "The daemon's folders can be written")];
    return [...permissions, ...checkDisks(folders.owned)];
  } catch (error) {
    return [problem('permissions', messageOf(error), AS_OWNER)];
  }
}

export function unreadable(topic: string, error: unknown): Finding {
  const isClosed = ['EACCES', 'PERMISSION_DENIED'].includes(codeOf(error) ?? '');
  return problem(topic, messageOf(error), isClosed ? AS_OWNER : 'Mend that, and start the daemon.');
}
