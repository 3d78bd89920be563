import { createHash, randomInt } from 'node:crypto';
import { ExecutionError } from '../errors.ts';

export type CryptAlgorithm = 'sha256' | 'sha512';

const ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const DEFAULT_ROUNDS = 5000;
const SALT_LENGTH = 16;

function repeated(block: Buffer, length: number): Buffer {
  return Buffer.alloc(length, block);
}

function digestOf(algorithm: CryptAlgorithm, password: Buffer, salt: Buffer, rounds: number): Buffer {
  const hash = (...parts: Buffer[]): Buffer => createHash(algorithm).update(Buffer.concat(parts)).digest();
  const alternate = hash(password, salt, password);
  const byBits: Buffer[] = [];
  for (let bits = password.length; bits > 0; bits >>= 1) byBits.push(bits & 1 ? alternate : password);
  let digest = hash(password, salt, repeated(alternate, password.length), ...byBits);
  const key = repeated(hash(...Array<Buffer>(password.length).fill(password)), password.length);
  const pepper = repeated(hash(...Array<Buffer>(16 + digest.readUInt8(0)).fill(salt)), salt.length);
  for (let round = 0; round < rounds; round++) {
    const middle = [...(round % 3 ? [pepper] : []), ...(round % 7 ? [key] : [])];
    digest = round % 2 ? hash(key, ...middle, digest) : hash(digest, ...middle, key);
  }
  return digest;
}

/** The format takes one byte from each third of the digest at a time, and rotates their order as it goes. */
function encoded(digest: Buffer): string {
  const third = Math.floor(digest.length / 3);
  const turn = digest.length === 64 ? 1 : 2;
  const groups = Array.from({ length: third }, (_, index) =>
    [0, 1, 2].map((place) => digest.readUInt8(index + third * ((place + index * turn) % 3))),
  );
  groups.push([...digest.subarray(third * 3)].reverse());
  return groups
    .flatMap((bytes) => {
      const bits = bytes.reduce((sum, byte) => sum * 256 + byte);
      return Array.from({ length: bytes.length + 1 }, (_, place) => ALPHABET[(bits >> (6 * place)) & 63]);
    })
    .join('');
}

function randomSalt(): string {
  return Array.from({ length: SALT_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}

/** A `$5$` or `$6$` hash, as crypt(3) makes it. `setting` is a salt, with an optional `rounds=N$` before it. */
export function cryptPassword(password: string, algorithm: CryptAlgorithm, setting = randomSalt()): string {
  const [, asked, fullSalt] = /^(?:rounds=(\d{1,9})\$)?([^$:\s]*)$/.exec(setting) ?? [];
  if (fullSalt === undefined) throw new ExecutionError('the salt must not contain $, : or spaces');
  const salt = fullSalt.slice(0, SALT_LENGTH);
  const rounds = asked === undefined ? DEFAULT_ROUNDS : Math.max(1000, Number(asked));
  const digest = digestOf(algorithm, Buffer.from(password), Buffer.from(salt), rounds);
  const prefix = `$${algorithm === 'sha256' ? 5 : 6}$${asked === undefined ? '' : `rounds=${rounds}$`}`;
  return `${prefix}${salt}$${encoded(digest)}`;
}

/** The current hash if it is one of this password, so that a second run changes nothing. Otherwise a new one. */
export function hashKeeping(password: string, current: string): string {
  const [, id, setting] = /^\$([56])\$((?:rounds=\d{1,9}\$)?[^$:\s]*)\$/.exec(current) ?? [];
  const matches =
    setting !== undefined && cryptPassword(password, id === '5' ? 'sha256' : 'sha512', setting) === current;
  return matches ? current : cryptPassword(password, 'sha512');
}
