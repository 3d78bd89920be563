import { createHash, type Hash, randomBytes, randomInt } from 'node:crypto';
import { seededSample } from '@muster/values';
import { fail } from '../errors.ts';
import { checkCharacters } from '../limits.ts';
import { asInteger, asText, reprOf } from '../python/convert.ts';
import { type Datum, listOf, truth } from '../python/datum.ts';
import { hosted, type Natives, native } from '../python/native.ts';

const LARGEST_DRAW = 2 ** 48 - 1;

function sample(items: Datum[], size: number, seed: Datum): Datum[] {
  if (size < 0 || size > items.length) fail(`a sample of ${size} cannot be taken from ${items.length} items`);
  const isPlain = seed === null || typeof seed === 'string' || seed instanceof Uint8Array;
  return seededSample(items, size, isPlain ? seed : reprOf(seed));
}

function sizeOf(size: Datum): number {
  return asInteger(size) < 0 ? fail('the size must not be negative') : asInteger(size);
}

function hashNamed(name: string): Hash {
  try {
    return createHash(name);
  } catch {
    return fail('there is no hash type of this name');
  }
}

const randomHash = native('size hash_type?', (size, algorithm = null) =>
  hashNamed(truth(algorithm) ? asText(algorithm) : 'md5')
    .update(String(randomInt(Math.min(sizeOf(size) + 1, LARGEST_DRAW))))
    .digest('hex'),
);

export const RANDOM_FILTERS: Natives = {
  random: hosted('seq', (host, items) => {
    const list = listOf(items);
    return list.length > 0 ? (list[randomInt(list.length)] ?? null) : host.missing('an empty sequence has no items');
  }),
  random_sample: native('value size seed?', (items, size, seed = null) => sample(listOf(items), asInteger(size), seed)),
  random_shuffle: native('value seed?', (items, seed = null) => {
    const list = listOf(items);
    return sample(list, list.length, seed);
  }),
  random_hash: randomHash,
  rand_str: randomHash,
  random_str: native('size', (size) =>
    randomBytes(checkCharacters(sizeOf(size)))
      .toString('base64')
      .slice(0, asInteger(size)),
  ),
};
