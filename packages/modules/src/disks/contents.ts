import { complaintOf, ExecutionError, existing, handleToRead, operand, runQuery, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { messageOf } from '@muster/values';

const SAMPLE_BYTES = 1024 * 1024;
const MOST_SAMPLES = 256;
const NOTHING_FOUND = 2;

export interface Contents {
  /** As blkid names it, such as ext4, swap or LVM2_member. Empty if it knows none. */
  readonly type: string;
  /** What formatting would destroy, in words. Nothing for a blank device. */
  readonly occupant: string | undefined;
}

/** Reads all of a small device. Of a large one it reads both ends, where signatures lie, and samples in between. */
async function isBlank(runtime: Observer, device: string): Promise<boolean> {
  const stats = existing(device);
  const size = stats.isFile() ? stats.size : Number(await runQuery(runtime, ['blockdev', '--getsize64', device]));
  if (!(size > 0)) throw new ExecutionError('it has no size');
  const length = Math.min(size, SAMPLE_BYTES);
  const samples = Math.min(Math.ceil(size / length), MOST_SAMPLES);
  const [buffer, zeros] = [Buffer.alloc(length), Buffer.alloc(length)];
  const file = await handleToRead(device);
  try {
    for (let sample = 0; sample < samples; sample++) {
      const position = Math.round((size - length) * (sample / Math.max(1, samples - 1)));
      const { bytesRead } = await file.read(buffer, 0, length, position);
      if (bytesRead < length) throw new ExecutionError('it ends before its stated size');
      if (!buffer.equals(zeros)) return false;
    }
    return true;
  } finally {
    await file.close();
  }
}

async function signatureOf(runtime: Observer, device: string): Promise<Contents> {
  const stats = existing(device);
  if (!stats.isBlockDevice() && !stats.isFile()) throw new ExecutionError('it is neither a block device nor an image');
  // -p reads the device, where blkid would otherwise trust its cache.
  const result = await tryQuery(runtime, ['blkid', '-p', '-o', 'export', operand(device, 'device')]);
  const tag = (name: string): string | undefined => new RegExp(`^${name}=(.+)`, 'm').exec(result.stdout)?.[1];
  const isAnswer = result.retcode === 0 ? tag('DEVNAME') : result.retcode === NOTHING_FOUND && !result.stderr.trim();
  if (!isAnswer) throw new ExecutionError(`blkid ended with status ${result.retcode}: ${complaintOf(result)}`);
  const [type, table] = [tag('TYPE'), tag('PTTYPE')];
  return { type: type ?? '', occupant: type ?? (table && `a ${table} partition table`) };
}

export async function fileSystemOn(runtime: Observer, device: string): Promise<string> {
  return (await signatureOf(runtime, device)).type;
}

/** Throws unless the device could be read, so that a failure is never taken for a blank device. */
export async function contentsOf(runtime: Observer, device: string): Promise<Contents> {
  try {
    const known = await signatureOf(runtime, device);
    // blkid also finds nothing on a device that it cannot read, or in a format that it does not know.
    return known.occupant || (await isBlank(runtime, device))
      ? known
      : { type: '', occupant: 'data of an unknown kind' };
  } catch (error) {
    throw new ExecutionError(`what ${device} holds could not be established: ${messageOf(error)}`);
  }
}
