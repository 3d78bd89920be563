// Reads `gpg --with-colons`, whose fields are described in GnuPG's doc/DETAILS.
import { ExecutionError } from '@muster/host';
import { strftime } from '@muster/templates';
import type { Plain } from '@muster/values';

export interface Key {
  readonly keyid: string;
  fingerprint: string;
  readonly length: string;
  /** In seconds since 1970. */
  readonly created: number;
  readonly expires: number | undefined;
  /** As letters. */
  readonly validity: string;
  readonly ownerTrust: string;
  readonly uids: string[];
  readonly subkeys: Key[];
}

const TRUST_WORDS: Readonly<Record<string, string>> = {
  e: 'Expired',
  n: 'Not Trusted',
  m: 'Marginally Trusted',
  f: 'Fully Trusted',
  u: 'Ultimately Trusted',
  r: 'Revoked',
};

export function parseListing(text: string): Key[] {
  const keys: Key[] = [];
  let latest: Key | undefined;
  for (const line of text.split('\n').filter(Boolean)) {
    const [kind = '', validity = '', length = '', , keyid = '', created, expires, , ownerTrust = '', name = ''] =
      line.split(':');
    if (!/^[a-z][a-z0-9]{2}:/.test(line)) throw new ExecutionError(`gpg listed a line that cannot be read: ${line}`);
    if (['pub', 'sec', 'sub', 'ssb'].includes(kind)) {
      const times = { created: Number(created), expires: expires ? Number(expires) : undefined };
      latest = { keyid, fingerprint: '', length, ...times, validity, ownerTrust, uids: [], subkeys: [] };
      (kind === 'pub' || kind === 'sec' ? keys : keys.at(-1)?.subkeys)?.push(latest);
    } else if (kind === 'fpr' && latest) latest.fingerprint = name;
    else if (kind === 'uid')
      keys.at(-1)?.uids.push(name.replace(/\\x(..)/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16))));
  }
  return keys;
}

export const isExpired = ({ expires }: Key): boolean => expires !== undefined && expires * 1000 <= Date.now();

/** `id` is a fingerprint, or the end of one. */
export function keyWith<Each extends { fingerprint: string }>(keys: readonly Each[], id: string): Each | undefined {
  const found = keys.filter(({ fingerprint }) => fingerprint.endsWith(id));
  if (new Set(found.map(({ fingerprint }) => fingerprint)).size > 1)
    throw new ExecutionError(`several keys have the id ${id}. Give the whole fingerprint`);
  return found[0];
}

export function shownKey(key: Key): Plain {
  const day = (seconds: number): string => strftime('%Y-%m-%d', seconds);
  const word = (letter: string): string | undefined => (letter ? (TRUST_WORDS[letter] ?? 'Unknown') : undefined);
  return {
    keyid: key.keyid,
    uids: key.uids,
    fingerprint: key.fingerprint,
    ...(key.expires !== undefined && { expires: day(key.expires), expired: isExpired(key) }),
    created: day(key.created),
    keyLength: key.length,
    ownerTrust: word(key.ownerTrust),
    trust: word(key.validity),
    subkeys: key.subkeys.length > 0 ? key.subkeys.map(shownKey) : undefined,
  };
}
