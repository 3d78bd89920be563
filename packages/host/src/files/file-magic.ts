import { open } from 'node:fs/promises';

/** A file's first two bytes, which tell compressed formats apart. Fewer if it is shorter. */
export async function magicOf(path: string): Promise<Buffer> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}
