import { createHmac, timingSafeEqual } from 'node:crypto';
import type { KeyPair } from './identity.ts';
import { sharedSecret } from './noise.ts';

const PART_BYTES = 32;
export const MAX_FORMER_KEYS = 8;

function voucher(secret: Buffer, successor: Buffer, minionEphemeral: Buffer): Buffer {
  return createHmac('sha256', secret).update('MUSTER/1 successor').update(successor).update(minionEphemeral).digest();
}

/** The payload of the second handshake message: each former key of the master vouches for the present one. */
export function writeVouchers(former: readonly KeyPair[], successor: Buffer, firstMessage: Buffer): Buffer {
  const ephemeral = firstMessage.subarray(0, PART_BYTES);
  return Buffer.concat(
    former.flatMap((key) => [key.publicKey, voucher(sharedSecret(key, ephemeral), successor, ephemeral)]),
  );
}

/** The keys that have vouched for `successor` in this very handshake. */
export function readVouchers(payload: Buffer, successor: Buffer, ephemeral: KeyPair): Buffer[] {
  const vouching: Buffer[] = [];
  const end = Math.min(payload.length, MAX_FORMER_KEYS * 2 * PART_BYTES);
  for (let start = 0; start + 2 * PART_BYTES <= end; start += 2 * PART_BYTES) {
    const key = payload.subarray(start, start + PART_BYTES);
    const expected = voucher(sharedSecret(ephemeral, key), successor, ephemeral.publicKey);
    if (timingSafeEqual(expected, payload.subarray(start + PART_BYTES, start + 2 * PART_BYTES))) vouching.push(key);
  }
  return vouching;
}
