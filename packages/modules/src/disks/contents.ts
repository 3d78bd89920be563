import { open } from 'node:fs/promises';
import { complaintOf, ExecutionError, existing, operand, runQuery, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { messageOf } from '@muster/values';

/** Signatures and partition tables lie within this many bytes of either end. */
const EDGE_BYTES = 1024 * 1024;
const NOTHING_FOUND = 2;

export interface Contents {
  /** As blkid names it, such as ext4, swap or LVM2_member. Empty if it knows none. */
  readonly type: string;
  /** What formatting would destroy, in words. Nothing for a blank device. */
  readonly occupant: string | undefined;
}

async function hasBlankEdges(runtime: Observer, device: string): Promise<boolean> {
  const stats = existing(device);
  const size = stats.isFile() ? stats.size : Number(await runQuery(runtime, ['blockdev', '--getsize64', device]));
  if (!(size > 0)) throw new ExecutionError('it has no size');
  const length = Math.min(size, EDGE_BYTES);
  const file = await open(device);
  try {
    let isBlank = true;
    for (const position of [0, size - length]) {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
      if (bytesRead < length) throw new ExecutionError('it ends before its stated size');
      isBlank &&= buffer.equals(Buffer.alloc(length));
    }
    return isBlank;
  } finally {
    await file.close();
  }
}

async function probe(runtime: Observer, device: string): Promise<Contents> {
  const stats = existing(device);
  if (!stats.isBlockDevice() && !stats.isFile()) throw new ExecutionError('it is neither a block device nor an image');
  // -p reads the device, where blkid would otherwise trust its cache.
  const result = await tryQuery(runtime, ['blkid', '-p', '-o', 'export', operand(device, 'device')]);
  const tag = (name: string): string | undefined => new RegExp(`^${name}=(.+)`, 'm').exec(result.stdout)?.[1];
  const isAnswer = result.retcode === 0 ? tag('DEVNAME') : result.retcode === NOTHING_FOUND && !result.stderr.trim();
  if (!isAnswer) throw new ExecutionError(`blkid ended with status ${result.retcode}: ${complaintOf(result)}`);
  const type = tag('TYPE');
  if (type) return { type, occupant: type };
  if (tag('PTTYPE')) return { type: '', occupant: `a ${tag('PTTYPE')} partition table` };
  // blkid also finds nothing on a device that it cannot read, or in a format that it does not know.
  return { type: '', occupant: (await hasBlankEdges(runtime, device)) ? undefined : 'data of an unknown kind' };
}

/** Throws unless the device could be read, so that a failure is never taken for a blank device. */
export function contentsOf(runtime: Observer, device: string): Promise<Contents> {
  return probe(runtime, device).catch((error) => {
    throw new ExecutionError(`what ${device} holds could not be established: ${messageOf(error)}`);
  });
}
