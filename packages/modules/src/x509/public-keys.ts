import { createPublicKey, type KeyObject } from 'node:crypto';
import { loadCertificate } from './bundles.ts';
import { loadKey, publicOf } from './keys.ts';
import {
  attempt,
  bytesFrom,
  described,
  isPem,
  pemEntries,
  type Source,
  UnreadableError,
  unlessUnreadable,
} from './material.ts';
import { loadRequest } from './requests.ts';

function barePublicKey(bytes: Buffer): KeyObject | undefined {
  if (!isPem(bytes)) return attempt(() => createPublicKey({ key: bytes, format: 'der', type: 'spki' }));
  const entry = pemEntries(bytes).find(({ label }) => label.endsWith('PUBLIC KEY'));
  return entry && attempt(() => createPublicKey(entry.text));
}

/** The public key of a key, a certificate or a request. */
export function publicKeyIn(given: Source, passphrase?: string): KeyObject {
  const key =
    barePublicKey(bytesFrom(given)) ??
    unlessUnreadable(() => loadCertificate(given, passphrase).publicKey) ??
    unlessUnreadable(() => publicOf(loadKey(given, passphrase).key)) ??
    unlessUnreadable(() => loadRequest(given).publicKey);
  if (!key) throw new UnreadableError(`${described(given)} is not a key, a certificate or a request`);
  return key;
}
