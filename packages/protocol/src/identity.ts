import { createHash, createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { MusterError } from '@muster/values';

const KEY_BYTES = 32;

/** How RFC 8410 wraps a raw X25519 key, so that the files open in OpenSSL and cannot be mistaken for Salt's RSA keys. */
const DER_PREFIX = {
  PUBLIC: '302a300506032b656e032100',
  PRIVATE: '302e020100300506032b656e04220420',
};
type KeyKind = keyof typeof DER_PREFIX;

export interface KeyPair {
  readonly privateKey: KeyObject;
  readonly publicKey: Buffer;
}

export interface IdentityFiles {
  readonly privatePem: string;
  readonly publicPem: string;
}

export function keyToPem(kind: KeyKind, key: Uint8Array): string {
  const der = Buffer.concat([Buffer.from(DER_PREFIX[kind], 'hex'), key]);
  return `-----BEGIN ${kind} KEY-----\n${der.toString('base64')}\n-----END ${kind} KEY-----\n`;
}

/** The raw key, or nothing if the text is not an X25519 key of that kind. */
export function keyFromPem(kind: KeyKind, pem: string): Buffer | undefined {
  const body = new RegExp(`-----BEGIN ${kind} KEY-----([^-]+)-----END`).exec(pem)?.[1];
  const der = Buffer.from(body ?? '', 'base64');
  return der.subarray(0, -KEY_BYTES).toString('hex') === DER_PREFIX[kind] ? der.subarray(-KEY_BYTES) : undefined;
}

const OWN_PEM_LENGTH = 113;

/** A stored key that is not one of ours is the RSA key of a Salt minion. */
export function isSaltKey(pem: string): boolean {
  return pem.length > OWN_PEM_LENGTH;
}

export function keyPairFromSecret(secret: Uint8Array): KeyPair {
  const privateKey = createPrivateKey(keyToPem('PRIVATE', secret));
  return {
    privateKey,
    publicKey: createPublicKey(privateKey).export({ type: 'spki', format: 'der' }).subarray(-KEY_BYTES),
  };
}

/** Salt's form: the digest of the PEM's body lines, in pairs joined by colons. */
export function fingerprint(pem: string, hash: string): string {
  const body = pem.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.includes('-----'));
  try {
    const digest = createHash(hash).update(`${body.join('\n')}\n`);
    return digest.digest('hex').replace(/(..)(?!$)/g, '$1:');
  } catch (cause) {
    throw new MusterError('INVALID_VALUE', `There is no hash type named ${hash}`, { cause });
  }
}
