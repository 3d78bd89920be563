import { pipeline } from 'node:stream/promises';
import type { Host } from '@muster/host';
import type { Entry } from 'yauzl';

type Chunks = AsyncIterable<Buffer>;
type Decompressor = (chunks: Chunks, entry: Entry, host: Host) => Chunks;

async function* inflated(chunks: Chunks): Chunks {
  const inflater = (await import('node:zlib')).createInflateRaw();
  // A failure of either stream comes out of the inflater.
  pipeline(chunks, inflater).catch(() => undefined);
  yield* inflater;
}

/** A member has four bytes before LZMA's five of properties. An .lzma file has the size after them instead. */
async function* asLzmaFile(chunks: Chunks, entry: Entry): Chunks {
  const hasEndMark = (entry.generalPurposeBitFlag & 2) !== 0;
  const size = Buffer.alloc(8);
  size.writeBigInt64LE(BigInt(hasEndMark ? -1 : entry.uncompressedSize));
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (head) {
      head = Buffer.concat([head, chunk]);
      if (head.length < 9) continue;
      yield Buffer.concat([head.subarray(4, 9), size, head.subarray(9)]);
      head = undefined;
    } else yield chunk;
  }
}

/** funzip unpacks the first member of a zip archive, so the data gets a local header. */
async function* asZipFile(chunks: Chunks, entry: Entry): Chunks {
  const header = Buffer.alloc(30);
  header.write('PK\x03\x04');
  header.writeUInt16LE(entry.compressionMethod, 8);
  header.writeUInt32LE(entry.crc32, 14);
  header.writeUInt32LE(entry.uncompressedSize % 2 ** 32, 22);
  yield header;
  yield* chunks;
}

/** By the method's number. Like tar, it leaves the rarer ones to the machine's programs. */
export const DECOMPRESSORS: Readonly<Record<number, Decompressor>> = {
  0: (chunks) => chunks,
  8: inflated,
  9: (chunks, entry, host) => host.filterThrough(['funzip'], asZipFile(chunks, entry)),
  12: (chunks, _, host) => host.filterThrough(['bzip2', '-d'], chunks),
  14: (chunks, entry, host) => host.filterThrough(['xz', '-d', '--format=lzma'], asLzmaFile(chunks, entry)),
  93: (chunks, _, host) => host.filterThrough(['zstd', '-d'], chunks),
  95: (chunks, _, host) => host.filterThrough(['xz', '-d'], chunks),
};
