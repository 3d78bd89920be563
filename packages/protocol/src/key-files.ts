import { dirname, join } from 'node:path';
import { createFolders } from '@muster/config';
import { MusterError } from '@muster/values';
import nacl from 'tweetnacl';
import { createFileDurably, readFileIfPresent } from './durable-file.ts';
import { type IdentityFiles, type KeyPair, keyFromPem, keyPairFromSecret, keyToPem } from './identity.ts';

export function generateIdentity(): IdentityFiles {
  const { secretKey, publicKey } = nacl.box.keyPair();
  return { privatePem: keyToPem('PRIVATE', secretKey), publicPem: keyToPem('PUBLIC', publicKey) };
}

export interface Identity extends IdentityFiles, KeyPair {}

export interface KeyLocation {
  /** Salt's `pki_dir`, which is only read. */
  readonly pkiDir: string;
  /** Our own folder. */
  readonly keyDir: string;
  readonly name: 'master' | 'minion';
}

export function identityOf(secret: Buffer): Identity {
  const pair = keyPairFromSecret(secret);
  return { ...pair, privatePem: keyToPem('PRIVATE', secret), publicPem: keyToPem('PUBLIC', pair.publicKey) };
}

/** A pre-seeded key lies where Salt's would. Salt's own RSA key in that place is passed over. */
export function readIdentity({ pkiDir, keyDir, name }: KeyLocation): Identity | undefined {
  const seeded = keyFromPem('PRIVATE', readFileIfPresent(join(pkiDir, `${name}.pem`)) ?? '');
  if (seeded) return identityOf(seeded);
  const path = join(keyDir, `${name}.pem`);
  const pem = readFileIfPresent(path);
  if (pem === undefined) return undefined;
  const secret = keyFromPem('PRIVATE', pem);
  if (secret) return identityOf(secret);
  throw new MusterError(
    'INVALID_KEY',
    `${path} is not an X25519 private key. Restore it, or remove it to get a new one.`,
  );
}

export function readOrCreateIdentity(location: KeyLocation): Identity {
  const existing = readIdentity(location);
  if (existing) return existing;
  const { keyDir, name } = location;
  const { privatePem, publicPem } = generateIdentity();
  makePrivateFolder(keyDir);
  // Two programs may start at once. One key wins, and both read that one.
  if (createFileDurably(join(keyDir, `${name}.pem`), privatePem))
    createFileDurably(join(keyDir, `${name}.pub`), publicPem);
  return readOrCreateIdentity(location);
}

/** The folders above it are shared with other programs, so only the last one is private. */
export function makePrivateFolder(path: string): void {
  createFolders(dirname(path));
  createFolders(path, 0o700);
}
