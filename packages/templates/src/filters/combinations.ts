import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { Generator } from '../python/collections.ts';
import { asInteger } from '../python/convert.ts';
import { type Datum, type Keywords, listOf, truth, tupleOf } from '../python/datum.ts';
import { type Native, type Natives, native } from '../python/native.ts';

/** Every way to fill one place from each pool. `candidates` gives the indexes that may follow those chosen so far. */
function* choices(
  pools: readonly Datum[][],
  candidates: (chosen: readonly number[], all: number[]) => number[],
  chosen: readonly number[] = [],
): Iterable<Datum> {
  const pool = pools[chosen.length];
  if (!pool) yield tupleOf(chosen.map((index, place) => pools[place]?.[index] ?? null));
  else for (const index of candidates(chosen, [...pool.keys()])) yield* choices(pools, candidates, [...chosen, index]);
}

function countOf(value: Datum): number {
  return asInteger(value) < 0 ? fail('the count must not be negative') : checkItems(asInteger(value));
}

/** Branches that cannot be completed are never entered, so the work is bounded by the number of results. */
function drawing(
  parameters: string,
  repeats: boolean,
  candidates: (chosen: readonly number[], all: number[], count: number) => number[],
): Native {
  return native(parameters, (items, size = null) => {
    const pool = listOf(items);
    const count = countOf(size ?? pool.length);
    if (count > pool.length && !repeats) return new Generator([]);
    return new Generator(choices(Array(count).fill(pool), (chosen, all) => candidates(chosen, all, count)));
  });
}

function onlyKeyword(keywords: Keywords, name: string): Datum | undefined {
  const unknown = [...keywords.keys()].find((given) => given !== name);
  return unknown === undefined ? keywords.get(name) : fail(`unknown argument '${unknown}'`);
}

function zipped(sequences: Datum[], pickLength: (...lengths: number[]) => number, fill: Datum): Datum {
  const lists = sequences.map(listOf);
  const length = pickLength(...lists.map((list) => list.length));
  const row = (index: number): Datum =>
    tupleOf(lists.map((list) => (index < list.length ? list[index] : fill) ?? null));
  return new Generator(Array.from({ length }, (_, index) => row(index)));
}

export const COMBINATION_FILTERS: Natives = {
  combinations: drawing('iterable r', false, (chosen, all, count) =>
    all.slice((chosen.at(-1) ?? -1) + 1, all.length - (count - chosen.length - 1)),
  ),
  combinations_with_replacement: drawing('iterable r', true, (chosen, all) => all.slice(chosen.at(-1) ?? 0)),
  permutations: drawing('iterable r?', false, (chosen, all) => all.filter((index) => !chosen.includes(index))),
  product(sequences, keywords) {
    const repeats = countOf(onlyKeyword(keywords, 'repeat') ?? 1);
    checkItems(repeats * sequences.length);
    const pools = Array<Datum[][]>(repeats).fill(sequences.map(listOf)).flat();
    return new Generator(pools.some((pool) => pool.length === 0) ? [] : choices(pools, (_, all) => all));
  },
  compress: native('data selectors', (items, selectors) => {
    const marks = listOf(selectors);
    return new Generator(listOf(items).filter((_, index) => truth(marks[index] ?? false)));
  }),
  zip(sequences, keywords) {
    const isStrict = truth(onlyKeyword(keywords, 'strict') ?? false);
    const shortest = (...lengths: number[]): number =>
      isStrict && new Set(lengths).size > 1 ? fail('the sequences differ in length') : Math.min(...lengths);
    return zipped(sequences, shortest, null);
  },
  zip_longest: (sequences, keywords) => zipped(sequences, Math.max, onlyKeyword(keywords, 'fillvalue') ?? null),
};
