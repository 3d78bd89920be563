// Python's `salt.client` and `salt.utils.event` open no socket themselves. They ask the process that hosts them, which
// talks to the local socket of a master or a minion as the commands do.
import { masterPaths, minionPaths } from '@muster/config';
import { type Caller, connectLocal, isNobodyListening, type MethodTable } from '@muster/protocol';
import { codeOf, type Infer, t } from '@muster/values';

/** Which daemon is meant, by the options that Python has for it. */
export const daemonAddress = t.record({
  node: t.oneOf(['master', 'minion']),
  sock_dir: t.string,
  move_number: t.int.default(0),
});
export type DaemonAddress = Infer<typeof daemonAddress>;

/** The paths of sockets depend on no other folder. */
export function foldersOf(address: DaemonAddress) {
  return { ...address, pki_dir: '', cachedir: '', data_dir: '' };
}

export function socketOf(address: DaemonAddress): string {
  const folders = foldersOf(address);
  return address.node === 'master' ? masterPaths(folders).controlSocket : minionPaths(folders).socket;
}

/** Whether the daemon is not there, or went away during the call. */
export function isAway(error: unknown): boolean {
  return isNobodyListening(error) || ['CONNECTION_CLOSED', 'STORE_UNAVAILABLE'].includes(codeOf(error) ?? '');
}

/** The connection keeps no process alive: Python's open request does that for as long as anyone waits. */
export async function withDaemon<Table extends MethodTable, T>(
  path: string,
  table: Table,
  work: (daemon: Caller<Table>) => Promise<T>,
): Promise<T> {
  const connection = await connectLocal(path, table);
  connection.holdProcess(false);
  return work(connection).finally(() => connection.close());
}

const MOST_OPEN_READS = 1000;
const openReads = new Map<string, Promise<unknown>>();

/**
 * Waits for a long poll for at most `seconds`, and gives nothing if that is not enough. The poll then goes on, for the
 * next call with the same key, so that a reader that never waits still makes progress.
 */
export async function polled<T>(key: string, seconds: number, read: () => Promise<T>): Promise<T | undefined> {
  const reading = (openReads.get(key) as Promise<T> | undefined) ?? read();
  const [oldest = ''] = openReads.keys();
  if (openReads.size >= MOST_OPEN_READS) openReads.delete(oldest);
  openReads.set(key, reading);
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), seconds * 1000);
  });
  const finished = reading.finally(() => clearTimeout(timer));
  try {
    const page = await Promise.race([finished, timeUp]);
    if (page !== undefined) openReads.delete(key);
    return page;
  } catch (error) {
    openReads.delete(key);
    throw error;
  }
}
