import { createHash, createPrivateKey, createPublicKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';
import { ExecutionError } from '@muster/host';
import { codeOf } from '@muster/values';
import { SubjectPublicKeyInfo } from '@peculiar/asn1-x509';
import { attempt, bytesFrom, described, fromDer, isPem, pemEntries, type Source, UnreadableError } from './material.ts';
import { readPkcs12, writePkcs12 } from './pkcs12.ts';

export const ALGORITHMS = ['rsa', 'ec', 'ed25519', 'ed448'] as const;
export type Algorithm = (typeof ALGORITHMS)[number];
export const KEY_ENCODINGS = ['pem', 'der', 'pkcs12'] as const;
export type KeyEncoding = (typeof KEY_ENCODINGS)[number];

const CURVES: Readonly<Record<number, string>> = { 256: 'prime256v1', 384: 'secp384r1', 521: 'secp521r1' };

export interface HeldKey {
  readonly key: KeyObject;
  readonly encoding: KeyEncoding;
  readonly isEncrypted: boolean;
}

export class PassphraseError extends ExecutionError {
  constructor(given: Source, passphrase: string | undefined) {
    super(
      `${described(given)} is encrypted, and ${passphrase ? 'the passphrase does not fit' : 'no passphrase is given'}`,
    );
  }
}

export function loadKey(given: Source, passphrase: string | undefined): HeldKey {
  const bytes = bytesFrom(given);
  const decrypted = (input: Parameters<typeof createPrivateKey>[0] & object, encoding: KeyEncoding): HeldKey => {
    const key = passphrase ? attempt(() => createPrivateKey({ ...input, passphrase } as never)) : undefined;
    if (!key) throw new PassphraseError(given, passphrase);
    return { key, encoding, isEncrypted: true };
  };
  const unreadable = new UnreadableError(`${described(given)} is not a private key`);
  if (isPem(bytes)) {
    const entry = pemEntries(bytes).find(({ label }) => label.endsWith('PRIVATE KEY'));
    if (entry && /^-----BEGIN ENCRYPTED|\nProc-Type/.test(entry.text)) return decrypted({ key: entry.text }, 'pem');
    const key = entry && attempt(() => createPrivateKey(entry.text));
    if (!key) throw unreadable;
    return { key, encoding: 'pem', isEncrypted: false };
  }
  const store = readPkcs12(bytes, passphrase);
  if (store === 'locked') throw new PassphraseError(given, passphrase);
  if (store?.key) return { key: store.key, encoding: 'pkcs12', isEncrypted: store.isEncrypted };
  for (const type of ['pkcs8', 'pkcs1', 'sec1'] as const) {
    try {
      return { key: createPrivateKey({ key: bytes, format: 'der', type }), encoding: 'der', isEncrypted: false };
    } catch (error) {
      if (codeOf(error) === 'ERR_MISSING_PASSPHRASE') return decrypted({ key: bytes, format: 'der', type }, 'der');
    }
  }
  throw unreadable;
}

/** The size that a new key of this kind gets. */
export function sizeFor(algo: Algorithm, keysize: number | undefined): number | undefined {
  if (algo === 'rsa' || algo === 'ec') return keysize ?? (algo === 'rsa' ? 2048 : 256);
  if (keysize !== undefined) throw new ExecutionError(`an ${algo} key has no keysize`);
  return undefined;
}

/** Checks the size at once, and gives what makes the key. */
export function keyMaker(algo: Algorithm, keysize: number | undefined): () => Promise<KeyObject> {
  const size = sizeFor(algo, keysize) ?? 0;
  if (algo === 'rsa' && (size < 2048 || size > 16384 || size % 1024 !== 0))
    throw new ExecutionError('the keysize of an RSA key must be a multiple of 1024, from 2048 to 16384');
  if (algo === 'ec' && !CURVES[size]) throw new ExecutionError('the keysize of an EC key must be 256, 384 or 521');
  const options = { modulusLength: size, namedCurve: CURVES[size] };
  return async () => (await promisify(generateKeyPair)(algo as 'rsa', options)).privateKey;
}

export interface KeyForm {
  readonly encoding: KeyEncoding;
  readonly passphrase: string | undefined;
  readonly pkcs12_encryption_compat: boolean;
}

export function encodeKey(key: KeyObject, { encoding, passphrase, pkcs12_encryption_compat }: KeyForm): Buffer {
  if (encoding === 'pkcs12') return writePkcs12({ key, certificates: [] }, passphrase, pkcs12_encryption_compat);
  const cipher = passphrase ? { cipher: 'aes-256-cbc', passphrase } : {};
  return Buffer.from(key.export({ type: 'pkcs8', format: encoding as 'pem', ...cipher }));
}

export function sizeOf({ asymmetricKeyDetails: details }: KeyObject): number | null {
  const curve = /\d{3}/.exec(details?.namedCurve ?? '');
  return details?.modulusLength ?? (curve ? Number(curve[0]) : null);
}

export const publicOf = (key: KeyObject): KeyObject => (key.type === 'public' ? key : createPublicKey(key));

export const publicPem = (key: KeyObject): string => publicOf(key).export({ type: 'spki', format: 'pem' }).toString();

/** Whether two keys, private or public, are of one pair. */
export const isSamePair = (one: KeyObject, other: KeyObject): boolean =>
  one.asymmetricKeyType === other.asymmetricKeyType && publicOf(one).equals(publicOf(other));

export const keyInfoOf = (key: KeyObject): SubjectPublicKeyInfo =>
  fromDer(publicOf(key).export({ type: 'spki', format: 'der' }), SubjectPublicKeyInfo);

/** RFC 5280's first way to identify a key. */
export const keyIdOf = (key: KeyObject): Buffer =>
  createHash('sha1')
    .update(new Uint8Array(keyInfoOf(key).subjectPublicKey))
    .digest();
