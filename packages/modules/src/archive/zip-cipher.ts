import { ExecutionError } from '@muster/host';
import { once } from '@muster/values';

const HEADER_BYTES = 12;

const crcTable = /* @__PURE__ */ once(() =>
  Int32Array.from({ length: 256 }, (_, byte) => {
    let remainder = byte;
    for (let bit = 0; bit < 8; bit++) remainder = remainder & 1 ? 0xedb88320 ^ (remainder >>> 1) : remainder >>> 1;
    return remainder;
  }),
);

const crcStep = (table: Int32Array, crc: number, byte: number): number =>
  (table[(crc ^ byte) & 0xff] ?? 0) ^ (crc >>> 8);

/** Passes a member's bytes on, and fails unless they have its size and CRC-32. */
export async function* checked(
  chunks: AsyncIterable<Buffer>,
  { crc32: expected, uncompressedSize }: { readonly crc32: number; readonly uncompressedSize: number },
): AsyncIterable<Buffer> {
  let size = 0;
  const table = crcTable();
  let crc = -1;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > uncompressedSize) throw new ExecutionError('it is larger than the archive says');
    for (let index = 0; index < chunk.length; index++) crc = crcStep(table, crc, chunk[index] ?? 0);
    yield chunk;
  }
  if (~crc >>> 0 !== expected) throw new ExecutionError('its checksum is wrong');
}

/** PKWARE's traditional encryption. It is undone here because unzip takes a password only on its command line. */
export async function* decrypted(chunks: AsyncIterable<Buffer>, password: string): AsyncIterable<Buffer> {
  const table = crcTable();
  let [first, second, third] = [0x12345678, 0x23456789, 0x34567890];
  const absorb = (byte: number): void => {
    first = crcStep(table, first, byte);
    second = (Math.imul(second + (first & 0xff), 134775813) + 1) | 0;
    third = crcStep(table, third, second >>> 24);
  };
  for (const byte of Buffer.from(password)) absorb(byte);
  let skipped = 0;
  for await (const chunk of chunks) {
    const plain = Buffer.allocUnsafe(chunk.length);
    for (let index = 0; index < chunk.length; index++) {
      const key = (third | 2) & 0xffff;
      const byte = ((chunk[index] ?? 0) ^ (Math.imul(key, key ^ 1) >>> 8)) & 0xff;
      plain[index] = byte;
      absorb(byte);
    }
    const header = Math.min(HEADER_BYTES - skipped, plain.length);
    skipped += header;
    yield plain.subarray(header);
  }
}
