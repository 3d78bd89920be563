import { createHash } from 'node:crypto';
import { ExecutionError } from '@muster/host';

export const KEY_TYPE = String.raw`(?:webauthn-)?(?:sk-)?(?:ssh|ecdsa|rsa)-[\w@.-]+`;
export const KEY_DATA = '[A-Za-z0-9+/]+={0,2}';

const SHORT_TYPES: Readonly<Record<string, string>> = {
  r: 'ssh-rsa',
  rsa: 'ssh-rsa',
  d: 'ssh-dss',
  dsa: 'ssh-dss',
  dss: 'ssh-dss',
  e: 'ecdsa-sha2-nistp256',
  ecdsa: 'ecdsa-sha2-nistp256',
  ed25519: 'ssh-ed25519',
};

export function keyType(enc: string): string {
  const type = Object.hasOwn(SHORT_TYPES, enc) ? String(SHORT_TYPES[enc]) : enc;
  if (!new RegExp(`^${KEY_TYPE}$`).test(type))
    throw new ExecutionError(`${JSON.stringify(enc)} is not a type of SSH key`);
  return type;
}

export function keyData(key: string): string {
  if (!new RegExp(`^${KEY_DATA}$`).test(key)) throw new ExecutionError('the SSH key is not in base64');
  return key;
}

/** In hexadecimal pairs with colons between. */
export function fingerprintOf(key: string, algorithm: string): string {
  return createHash(algorithm)
    .update(Buffer.from(key, 'base64'))
    .digest('hex')
    .replace(/..(?!$)/g, '$&:');
}

/** Accepts hexadecimal, and the `SHA256:...` and `MD5:...` that ssh-keygen prints. */
export function hasFingerprint(key: string, wanted: string, algorithm: string): boolean {
  const digits = (text: string): string => text.replaceAll(':', '').toLowerCase();
  if (wanted.startsWith('SHA256:')) {
    return digits(fingerprintOf(key, 'sha256')) === Buffer.from(wanted.slice(7), 'base64').toString('hex');
  }
  if (wanted.startsWith('MD5:')) return digits(fingerprintOf(key, 'md5')) === digits(wanted.slice(4));
  return digits(fingerprintOf(key, algorithm)) === digits(wanted);
}
