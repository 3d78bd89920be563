// Who is at the other end of a local connection, by the word of the kernel and of the system's account database.
import { execFile } from 'node:child_process';
import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import { Recent } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { descriptorOf } from '../link/tcp.ts';
import { Turns } from '../store/turns.ts';

const SOL_SOCKET = 1;
const SO_PEERCRED = 17;
const LOOKUP = { timeout: 10_000, maxBuffer: 256 * 1024 * 1024 };
/** The status of `getent` for a key that it does not know. */
const NOT_FOUND = 2;
const REMEMBERED_UIDS = 2000;

export interface Credentials {
  readonly pid: number;
  readonly uid: number;
}

export interface Account {
  readonly name: string;
  readonly uid: number;
}

/** Gives the function that says which process made a connection to a Unix socket. */
export async function loadPeerCredentials(): Promise<(socket: Socket) => Credentials | undefined> {
  const { default: koffi } = await import('koffi');
  const getOption = koffi.load(null).func('int getsockopt(int, int, int, void *, void *)');
  return (socket) => {
    const found = new Uint32Array(3);
    const status = getOption(descriptorOf(socket), SOL_SOCKET, SO_PEERCRED, found, Uint32Array.of(found.byteLength));
    const [pid, uid] = found;
    return status === 0 && pid !== undefined && uid !== undefined ? { pid, uid } : undefined;
  };
}

/** Root and the master's own user, who can read its keys and its store. */
export function isOwner(uid: number): boolean {
  return uid === 0 || uid === process.getuid?.();
}

/** In a process of its own, since a directory service can be slow to answer. */
async function lookUp(program: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, LOOKUP)).stdout;
  } catch (cause) {
    const { code, stdout } = cause as { code?: unknown; stdout?: string };
    if (program === 'getent' && code === NOT_FOUND) return stdout ?? '';
    throw new MusterError('ACCOUNT_UNCHECKED', `The account cannot be checked now: ${program} failed`, { cause });
  }
}

/** The accounts with these names or numbers. Without any, all that the system lists. */
export async function findAccounts(...keys: string[]): Promise<Account[]> {
  return (await lookUp('getent', 'passwd', '--', ...keys)).split('\n').flatMap((row) => {
    const [name, , uid] = row.split(':');
    return name && uid ? [{ name, uid: Number(uid) }] : [];
  });
}

/** Answers are reused for a few seconds, and a flood of connections starts one lookup at a time. */
export class Accounts {
  readonly #names = new Recent<Promise<string | undefined>>(REMEMBERED_UIDS);
  readonly #groups = new Recent<Promise<string[]>>(REMEMBERED_UIDS);
  readonly #turns = new Turns();

  nameOf(uid: number): Promise<string | undefined> {
    return this.#remembered(this.#names, String(uid), async () => (await findAccounts(String(uid)))[0]?.name);
  }

  groupsOf(name: string): Promise<string[]> {
    // A group's name may hold spaces.
    return this.#remembered(this.#groups, name, async () => (await lookUp('id', '-Gnz', '--', name)).split('\0'));
  }

  #remembered<T>(cache: Recent<Promise<T>>, key: string, find: () => Promise<T>): Promise<T> {
    const known = cache.get(key);
    if (known) return known;
    const answer = this.#turns.take('', find);
    cache.set(key, answer, 1);
    return answer;
  }
}
