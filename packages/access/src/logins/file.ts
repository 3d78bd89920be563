import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { pause } from '@muster/protocol';
import { type Dict, t } from '@muster/values';
import type { Account, Authenticator, AuthenticatorParts } from './authenticator.ts';
import { checkInChildProcess } from './checker/ask.ts';
import { isSameSecret } from './secrets.ts';

const HASH_SECONDS = 30;
/** `htpasswd` and editors rewrite the file in place, so one that has just changed may be half written. */
const SETTLING_MS = 300;

interface Format {
  /** The name and the secret on a line, as far as it has them. */
  entry(line: string): (string | undefined)[];
  /** False for a secret that no password matches, as when a `!` is put before a hash to lock the account. */
  isUsable(secret: string): boolean;
  matches(user: string, password: string, secret: string): Promise<boolean>;
}

function matchesDigest(algorithm: string, text: string, digest: string): boolean {
  return isSameSecret(createHash(algorithm).update(text).digest('hex'), digest.toLowerCase());
}

const isDigest = (secret: string): boolean => /^[\da-f]+$/i.test(secret);

function textFormat(settings: Dict): Format {
  const field = t.text.refined('a whole number, 1 or more', (text) => (/^[1-9]\d*$/.test(text) ? +text : undefined));
  const given = t
    .record({
      '^hashtype': t.oneOf(['plaintext', 'md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']).default('plaintext'),
      '^field_separator': t.text.refined('one or more characters', (text) => text || undefined).default(':'),
      '^username_field': field.default(1),
      '^password_field': field.default(2),
    })
    .read(settings);
  const hashtype = given['^hashtype'];
  return {
    entry(line) {
      const fields = line.split(given['^field_separator']);
      return [fields[given['^username_field'] - 1], fields[given['^password_field'] - 1]];
    },
    isUsable: (secret) => hashtype === 'plaintext' || isDigest(secret),
    matches: async (_user, password, secret) =>
      hashtype === 'plaintext' ? isSameSecret(password, secret) : matchesDigest(hashtype, password, secret),
  };
}

function htpasswdFormat(): Format {
  return {
    entry: (line) => line.split(':'),
    isUsable: (hash) => /^(\$|\{SHA\})/.test(hash),
    matches: async (user, password, hash) =>
      (await checkInChildProcess({ by: 'hash', user, password, hash }, HASH_SECONDS)) !== undefined,
  };
}

function htdigestFormat(settings: Dict): Format {
  const realm = t.text.readAt('^realm', settings.get('^realm'));
  return {
    entry(line) {
      const [name, itsRealm, digest] = line.split(':');
      return itsRealm === realm ? [name, digest] : [];
    },
    isUsable: isDigest,
    matches: async (user, password, digest) => matchesDigest('md5', `${user}:${realm}:${password}`, digest),
  };
}

const FORMATS = { text: textFormat, htpasswd: htpasswdFormat, htdigest: htdigestFormat };

/** The file is read at each check, so that a change needs no restart. */
export function fileAuthenticator({ settings }: AuthenticatorParts): Authenticator {
  const path = t.text.readAt('^filename', settings.get('^filename'));
  const filetype = t.oneOf(['text', 'htpasswd', 'htdigest']).default('text');
  const format = FORMATS[filetype.readAt('^filetype', settings.get('^filetype'))](settings);
  const read = async (user: string): Promise<{ secret: string | undefined; another: string | undefined }> => {
    // Trimming also removes a byte order mark.
    const lines = (await readFile(path, 'utf8')).split('\n').map((line) => line.trim());
    const entries = lines.filter((line) => !line.startsWith('#')).map(format.entry);
    return { secret: entries.find(([name]) => name === user)?.[1], another: entries.find(([, each]) => each)?.[1] };
  };
  const accountOf = (user: string, secret: string): Account => ({
    user,
    groups: [],
    marks: { 'the password': secret },
  });
  return {
    async logIn({ username: user, password }) {
      const { secret, another } = await read(user);
      if (secret) return (await format.matches(user, password, secret)) ? accountOf(user, secret) : undefined;
      // Do the same work for an unknown name, so that the time taken does not tell which names exist.
      if (another) await format.matches(user, password, another).catch(() => {});
      return undefined;
    },
    async recheck({ user }) {
      let { secret } = await read(user);
      if (Math.abs(Date.now() - (await stat(path)).mtimeMs) < SETTLING_MS) {
        await pause(SETTLING_MS);
        ({ secret } = await read(user));
      }
      return secret && format.isUsable(secret) ? accountOf(user, secret) : undefined;
    },
  };
}
