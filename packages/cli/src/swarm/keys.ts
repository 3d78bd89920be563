import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { type KeyPair, makePrivateFolder, readFileIfPresent, replaceFileDurably } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Member } from './plan.ts';

/** The private and the public half as a JWK has them, since OpenSSL takes a millisecond over any other form. */
const KEY = /^[\w-]{43}\.[\w-]{43}$/;

function newKey(): string {
  // The declarations lack this encoding.
  const generate = generateKeyPairSync as unknown as (
    type: 'x25519',
    options: object,
  ) => { privateKey: { d: string; x: string } };
  const { d, x } = generate('x25519', { privateKeyEncoding: { format: 'jwk' } }).privateKey;
  return `${d}.${x}`;
}

export function keyPairOf(key: string): KeyPair {
  const [d = '', x = ''] = key.split('.');
  return {
    privateKey: createPrivateKey({ format: 'jwk', key: { kty: 'OKP', crv: 'X25519', d, x } }),
    publicKey: Buffer.from(x, 'base64url'),
  };
}

/** Line N of the file is the key of minion N. One file takes one sync, and thousands would take minutes. */
export function readOrCreateMembers(folder: string, prefix: string, count: number): Member[] {
  const path = join(folder, `${prefix}.keys`);
  const keys = (readFileIfPresent(path) ?? '').split(/\s+/).filter((line) => line !== '');
  const damaged = keys.findIndex((key) => !KEY.test(key));
  if (damaged >= 0) {
    throw new MusterError('INVALID_KEY', `Key ${damaged + 1} in ${path} is damaged. Remove the file to get new keys.`);
  }
  if (keys.length < count) {
    while (keys.length < count) keys.push(newKey());
    makePrivateFolder(folder);
    replaceFileDurably(path, `${keys.join('\n')}\n`);
  }
  return keys.slice(0, count).map((key, index) => ({ id: `${prefix}-${index + 1}`, number: index + 1, key }));
}
