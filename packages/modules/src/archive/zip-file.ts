import type { FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { handleToRead } from '@muster/host';
import type { ZipFile } from 'yauzl';

// The records are those of PKWARE's APPNOTE, section 4.3.
const END = { signature: 'PK\x05\x06', size: 22 };
const END_64 = { signature: 'PK\x06\x06', size: 56, locatorSize: 20 };
const DIRECTORY_SIGNATURE = 'PK\x01\x02';
const SEARCHED_BYTES = 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  if (position < 0) return Buffer.alloc(0);
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Where the archive's offsets count from, if the end record at `position` leads to a directory. */
async function startFor(file: FileHandle, position: number): Promise<number | undefined> {
  const position64 = position - END_64.locatorSize - END_64.size;
  const [end, end64] = [await bytesAt(file, position, END.size), await bytesAt(file, position64, END_64.size)];
  if (end.length < END.size) return undefined;
  const [after, size, offset] =
    end64.toString('latin1', 0, 4) === END_64.signature
      ? [position64, Number(end64.readBigUInt64LE(40)), Number(end64.readBigUInt64LE(48))]
      : [position, end.readUInt32LE(12), end.readUInt32LE(16)];
  if (size === 0) return position === 0 ? 0 : undefined;
  for (const start of [after - size - offset, 0])
    if (start >= 0 && (await bytesAt(file, start + offset, 4)).toString('latin1') === DIRECTORY_SIGNATURE) return start;
  return undefined;
}

/** The archive within a file that may have a launcher before it, and a comment or a signature after it. */
async function extentOf(file: FileHandle): Promise<{ start: number; length: number }> {
  const from = Math.max(0, (await file.stat()).size - SEARCHED_BYTES);
  const tail = (await bytesAt(file, from, SEARCHED_BYTES)).toString('latin1');
  for (const { index } of [...tail.matchAll(new RegExp(END.signature, 'g'))].reverse()) {
    const start = await startFor(file, from + index);
    if (start !== undefined) return { start, length: from + index + END.size - start };
  }
  throw new Error('it is no zip archive, or its end is missing');
}

/** yauzl takes only a file that is the archive and nothing else, so it is shown that part. Names are left as bytes. */
export async function openZip(path: string): Promise<{ zip: ZipFile; close(): Promise<void> }> {
  const { fromRandomAccessReaderPromise, RandomAccessReader } = await import('yauzl');
  const file = await handleToRead(path);
  try {
    const { start, length } = await extentOf(file);
    const read = async (position: number, wanted: number): Promise<Buffer> => {
      const bytes = await bytesAt(file, start + position, wanted);
      if (bytes.length < wanted) throw new Error('it is cut short');
      // The last two bytes give the length of the comment, which has been left out.
      return bytes.fill(0, Math.min(wanted, Math.max(0, length - 2 - position)));
    };
    async function* chunks(from: number, to: number): AsyncIterable<Buffer> {
      for (let position = from; position < to; position += CHUNK_BYTES)
        yield await read(position, Math.min(CHUNK_BYTES, to - position));
    }
    const reader = Object.assign(
      new (RandomAccessReader as unknown as new () => InstanceType<typeof RandomAccessReader>)(),
      {
        _readStreamForRange: (from: number, to: number) => Readable.from(chunks(from, to), { objectMode: false }),
        read(buffer: Buffer, offset: number, wanted: number, position: number, done: (error: Error | null) => void) {
          read(position, wanted)
            .then((bytes) => bytes.copy(buffer, offset))
            .then(() => done(null), done);
        },
      },
    );
    const zip = await fromRandomAccessReaderPromise(reader, length, { autoClose: false, decodeStrings: false });
    return { zip, close: () => file.close() };
  } catch (error) {
    await file.close();
    throw error;
  }
}
