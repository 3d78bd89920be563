import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, read, readSync } from 'node:fs';
import { promisify } from 'node:util';

const CHUNK_BYTES = 256 * 1024;

/** A file's digest in hexadecimal, in flat memory. A large file is read off the main thread. */
export async function hashFile(path: string | Buffer, algorithm: string): Promise<string> {
  const hash = createHash(algorithm);
  const descriptor = openSync(path, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Math.max(size, 4096)));
    for (;;) {
      const length =
        size <= CHUNK_BYTES
          ? readSync(descriptor, buffer)
          : (await promisify(read)(descriptor, buffer, 0, buffer.length, null)).bytesRead;
      if (length === 0) return hash.digest('hex');
      hash.update(buffer.subarray(0, length));
    }
  } finally {
    closeSync(descriptor);
  }
}
