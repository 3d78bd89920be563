import { createHash } from 'node:crypto';

/** Stands for a minion's grains, given in msgpack, at a sign-in to a master that has them already. */
export function grainsDigest(encoded: Uint8Array): string {
  return createHash('sha256').update(encoded).digest('hex');
}
