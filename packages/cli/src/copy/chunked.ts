// `salt-cp --chunked` sends files and folders as a series of jobs, each of which carries one chunk to
// `cp.recv_chunked`. Only one chunk is in memory at a time. A minion that fails a chunk gets no more of that file, and
// the other minions go on.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { type JobClient, runOnMinions, succeeded, type Verdict, type Work } from '@muster/client';
import type { Dict, Value } from '@muster/values';
import type { Selection } from '../jobs/selection.ts';
import type { Item } from './sources.ts';

const MIB = 1024 * 1024;
const OWNER_WRITE = 0o200;

export interface Transfer {
  readonly client: JobClient;
  readonly compress: boolean;
  readonly timeout?: number;
  /** The target that the minions were chosen by. */
  readonly within?: Work['within'];
  readonly signal: AbortSignal;
}

/** Each chunk costs a job, so large ones are faster; but the master seals a copy for every receiver. */
function chunkBytes(receivers: number): number {
  return Math.min(Math.max(Math.floor((64 * MIB) / receivers), MIB / 16), 4 * MIB);
}

/** The arguments of each `cp.recv_chunked` call for an item. Only one chunk is in memory at a time. */
function* chunkArguments(
  { source, destination, isFolder, mode }: Item,
  compress: boolean,
  bytes: number,
): Generator<Value[]> {
  if (isFolder) {
    yield [destination, null];
    return;
  }
  const descriptor = openSync(source, 'r');
  try {
    const { size } = fstatSync(descriptor);
    for (let offset = 0, isLast = false; !isLast; ) {
      const buffer = Buffer.allocUnsafe(bytes);
      const chunk = buffer.subarray(0, readSync(descriptor, buffer));
      isLast = chunk.length === 0 || (size > 0 && offset + chunk.length >= size);
      // A private file is private from its first byte, and a read-only one stays writable until its last.
      yield [
        destination,
        compress ? gzipSync(chunk, { level: 1 }) : chunk,
        offset > 0,
        compress,
        isLast ? mode : mode | OWNER_WRITE,
      ];
      offset += chunk.length;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Gives each minion's verdict on the last chunk that it was sent. One that fails a chunk gets no more of the item. */
async function sendItem(
  { client, compress, timeout, within, signal }: Transfer,
  item: Item,
  ids: readonly string[],
): Promise<Verdict[]> {
  const verdicts = new Map<string, Verdict>();
  let receivers = ids;
  for (const arg of chunkArguments(item, compress, chunkBytes(ids.length))) {
    if (signal.aborted) {
      for (const id of receivers) verdicts.set(id, { id, outcome: 'not_delivered' });
      break;
    }
    const work = { calls: [{ fun: 'cp.recv_chunked', arg }], timeout, within };
    await runOnMinions(client, receivers, work, (verdict) => verdicts.set(verdict.id, verdict), signal);
    receivers = receivers.filter((id) => verdicts.get(id)?.result?.return === true);
    if (receivers.length === 0) break;
  }
  return [...verdicts.values()];
}

/** Each minion's return maps every path to True, or to what went wrong. One that falls silent is given up. */
export async function copyInChunks(
  transfer: Transfer,
  items: readonly Item[],
  selection: Selection,
): Promise<Verdict[]> {
  const silent = [...selection.unreachable];
  const reports = new Map<string, Dict>(selection.reachable.map((id) => [id, new Map()]));
  const failed = new Set<string>();
  for (const item of items) {
    if (reports.size === 0) break;
    for (const verdict of await sendItem(transfer, item, [...reports.keys()])) {
      const { id, result } = verdict;
      if (result) {
        reports.get(id)?.set(item.destination, result.return);
        if (!succeeded(verdict) || result.return !== true) failed.add(id);
      } else {
        reports.delete(id);
        silent.push(verdict);
      }
    }
  }
  const returned = [...reports].map(([id, report]): Verdict => {
    const success = !failed.has(id);
    return {
      id,
      outcome: success ? 'returned' : 'failed',
      result: { return: report, retcode: success ? 0 : 1, success, out: undefined },
    };
  });
  return [...returned, ...silent];
}
