import { createHash } from 'node:crypto';
import { cryptPassword } from '@muster/host';
import apacheMd5 from 'apache-md5';
import { hashSync as bcrypt } from 'bcryptjs';
import { isSameSecret } from '../secrets.ts';

/** The package's declarations describe an ES module, but it exports the function itself. */
const md5Crypt = apacheMd5 as unknown as (password: string, hash: string) => string;

function hashLike(password: string, hash: string): string {
  if (/^\$2[aby]\$/.test(hash)) return bcrypt(password, hash);
  // The library takes each character for one byte.
  if (/^\$(apr)?1\$/.test(hash)) return md5Crypt(Buffer.from(password).toString('latin1'), hash);
  if (hash.startsWith('{SHA}')) return `{SHA}${createHash('sha1').update(password).digest('base64')}`;
  const [, id, setting] = /^\$([56])\$(.*)\$[^$]+$/.exec(hash) ?? [];
  if (id) return cryptPassword(password, id === '5' ? 'sha256' : 'sha512', setting);
  throw new Error('the entry is not a bcrypt, MD5-crypt, SHA-1 or SHA-crypt hash');
}

/** For the hashes that `htpasswd` writes. */
export function matchesHash(password: string, hash: string): boolean {
  return isSameSecret(hashLike(password, hash), hash);
}
