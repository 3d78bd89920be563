// Trees spread cron jobs over a fleet by seeding Python's generator with each minion's id. This is that generator,
// MT19937, with CPython's ways of seeding it and of drawing from it, so that no job moves when a minion is converted.
// It is predictable, and not for secrets.
import { createHash, randomBytes } from 'node:crypto';
import { MusterError } from './errors.ts';
import { str } from './repr.ts';
import { isFloat, isInt, typeName, type Value, WholeFloat } from './value.ts';

const WORDS = 624;
const SHIFT = 397;
const HASH_MODULUS = 2n ** 61n - 1n;

/** Python's `hash` of a float, on a 64-bit machine, read as unsigned. */
function hashOfFloat(value: number): bigint {
  if (Number.isNaN(value)) throw new MusterError('INVALID_VALUE', 'a seed cannot be nan');
  let magnitude = 314159n;
  if (Number.isFinite(value)) {
    let [scaled, halvings] = [Math.abs(value), 0];
    for (; !Number.isInteger(scaled); halvings++) scaled *= 2;
    // Since 2^61 is 1 in this ring, halving 61 times changes nothing.
    magnitude = (BigInt(scaled) << BigInt((61 - (halvings % 61)) % 61)) % HASH_MODULUS;
  }
  const hash = value < 0 ? -magnitude : magnitude;
  return BigInt.asUintN(64, hash === -1n ? -2n : hash);
}

function numberOf(seed: Value): bigint {
  if (typeof seed === 'boolean' || isInt(seed)) return BigInt(seed) < 0n ? -BigInt(seed) : BigInt(seed);
  if (typeof seed === 'string' || seed instanceof Uint8Array) {
    const bytes = Buffer.from(seed);
    return BigInt(`0x${bytes.toString('hex')}${createHash('sha512').update(bytes).digest('hex')}`);
  }
  if (isFloat(seed)) return hashOfFloat(seed instanceof WholeFloat ? seed.value : seed);
  throw new MusterError('INVALID_VALUE', `a seed must be a number, text or bytes, not a ${typeName(seed)}`);
}

function stateFor(seed: bigint): Uint32Array {
  const digits = seed.toString(16);
  const words = digits.padStart(Math.ceil(digits.length / 8) * 8, '0').match(/.{8}/g) ?? [];
  const key = words.map((word) => Number.parseInt(word, 16)).reverse();
  const state = new Uint32Array(WORDS);
  const at = (index: number): number => state[index] ?? 0;
  const spread = (index: number, factor: number): number => Math.imul(at(index - 1) ^ (at(index - 1) >>> 30), factor);
  state[0] = 19650218;
  for (let index = 1; index < WORDS; index++) state[index] = spread(index, 1812433253) + index;
  let place = 1;
  const mix = (factor: number, addend: number): void => {
    state[place] = (at(place) ^ spread(place, factor)) + addend;
    if (++place === WORDS) [state[0], place] = [at(WORDS - 1), 1];
  };
  for (let turn = 0; turn < Math.max(WORDS, key.length); turn++)
    mix(1664525, (key[turn % key.length] ?? 0) + (turn % key.length));
  for (let turn = 1; turn < WORDS; turn++) mix(1566083941, -place);
  state[0] = 0x80000000;
  return state;
}

/** Python's `random.Random(seed)`. */
export class PythonRandom {
  readonly #state: Uint32Array;
  #place = 0;

  constructor(seed: Value) {
    this.#state = stateFor(numberOf(seed));
  }

  #word(): number {
    const at = (offset: number): number => this.#state[(this.#place + offset) % WORDS] ?? 0;
    const joined = (at(0) & 0x80000000) | (at(1) & 0x7fffffff);
    let word = at(SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.#state[this.#place] = word;
    this.#place = (this.#place + 1) % WORDS;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  /** `randrange(bound)`, for a bound above 0. */
  below(bound: bigint): bigint {
    const bits = bound.toString(2).length;
    for (;;) {
      let drawn = 0n;
      for (let done = 0; done < bits; done += 32)
        drawn |= BigInt(this.#word() >>> Math.max(0, 32 - (bits - done))) << BigInt(done);
      if (drawn < bound) return drawn;
    }
  }

  /** `sample(items, size)`. Python has two ways, and picks the one that needs less memory. */
  sample<T>(items: readonly T[], size: number): T[] {
    if (size < 0 || size > items.length)
      throw new MusterError('INVALID_VALUE', `a sample of ${size} cannot be taken from ${items.length} items`);
    const index = (bound: number): number => Number(this.below(BigInt(bound)));
    if (items.length > 21 + (size > 5 ? 4 ** Math.ceil(Math.log(size * 3) / Math.log(4)) : 0)) {
      const chosen = new Set<number>();
      while (chosen.size < size) chosen.add(index(items.length));
      return [...chosen].map((place) => items[place] as T);
    }
    const pool = [...items];
    return Array.from({ length: size }, (_, taken) => {
      const place = index(items.length - taken);
      const item = pool[place] as T;
      pool[place] = pool[items.length - taken - 1] as T;
      return item;
    });
  }
}

/** Without a seed, the system supplies one. */
export function randomFor(seed: Value | undefined): PythonRandom {
  return new PythonRandom(seed ?? randomBytes(32));
}

/** Salt's `sample`, which seeds the generator with the SHA-512 of the seed, in hexadecimal. */
export function seededSample<T>(items: readonly T[], size: number, seed: Value): T[] {
  const bytes = seed instanceof Uint8Array ? seed : str(seed);
  return randomFor(seed === null ? undefined : createHash('sha512').update(bytes).digest('hex')).sample(items, size);
}
