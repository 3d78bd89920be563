import { createHmac, randomBytes } from 'node:crypto';
import { Cipher, type Identity } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { formatKeyChain, KEYS_FILE, type KeyChain, parseKeyChain } from './key-chain.ts';

const SALT_BYTES = 32;

function cipherOf({ privatePem }: Identity, salt: Buffer): Cipher {
  return new Cipher(createHmac('sha256', privatePem).update('muster cluster keys').update(salt).digest());
}

/** One copy for each key in the chain, so that whoever has any of them can read it, and the database cannot. */
export function sealChain(chain: KeyChain): string {
  const text = Buffer.from(formatKeyChain(chain));
  const copyFor = (key: Identity): string => {
    const salt = randomBytes(SALT_BYTES);
    return Buffer.concat([salt, cipherOf(key, salt).seal(text)]).toString('base64');
  };
  return [chain.current, ...chain.former].map(copyFor).join(' ');
}

function openCopy(copy: Buffer, key: Identity): string[] {
  try {
    return [cipherOf(key, copy.subarray(0, SALT_BYTES)).open(copy.subarray(SALT_BYTES)).toString()];
  } catch {
    return [];
  }
}

export function openChain(sealed: string, own: KeyChain, keyDir: string): KeyChain {
  const copies = sealed.split(' ').map((copy) => Buffer.from(copy, 'base64'));
  const [text] = [own.current, ...own.former].flatMap((key) => copies.flatMap((copy) => openCopy(copy, key)));
  if (text !== undefined) return parseKeyChain(text, "The cluster's key");
  throw new MusterError(
    'MASTER_KEY_MISMATCH',
    `The other masters have another key. Replace ${keyDir} with a copy of that folder from one of them (master.pem or ${KEYS_FILE}, and master.pub).`,
  );
}
