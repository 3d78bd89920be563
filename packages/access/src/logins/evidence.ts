import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Claim } from './authenticator.ts';

/** What a later check of the account needs beyond the user's name. */
export type Evidence = Pick<Claim, 'address' | 'marks' | 'credentials'>;

const VERSION = 1;
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const keyOf = (token: string): Buffer => Buffer.from(hkdfSync('sha256', token, '', 'muster login evidence', 32));

/** Encrypts under the token, which only its user has, so that the store and its backups give nothing away. */
export function sealEvidence(token: string, { address, marks, credentials }: Evidence): Uint8Array {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyOf(token), nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify({ address, marks, credentials })), cipher.final()]);
  return Buffer.concat([Buffer.of(VERSION), nonce, body, cipher.getAuthTag()]);
}

/** Gives nothing for evidence that is damaged or from a later release. */
export function openEvidence(token: string, sealed: Uint8Array): Evidence | undefined {
  if (sealed[0] !== VERSION) return undefined;
  try {
    const decipher = createDecipheriv(CIPHER, keyOf(token), sealed.subarray(1, 1 + NONCE_BYTES));
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const body = sealed.subarray(1 + NONCE_BYTES, -TAG_BYTES);
    return JSON.parse(Buffer.concat([decipher.update(body), decipher.final()]).toString());
  } catch {
    return undefined;
  }
}
