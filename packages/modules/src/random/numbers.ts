import { ExecutionError } from '@muster/host';
import { count, defineFunction, type ExecutionFunction } from '@muster/runtime';
import { int, isList, randomFor, seededSample, str, t, type Value } from '@muster/values';

const whole = t.custom('a whole number', (value) =>
  /^-?\d+(\.0)?$/.test(str(value)) ? int(BigInt(str(value).replace('.0', ''))) : undefined,
);
const items = t.custom<Value[]>('a list or text', (value) =>
  isList(value) ? value : typeof value === 'string' ? [...value] : undefined,
);
const seed = t.any.optional().about('The same seed gives the same result, here and in Salt.');

function between(first: bigint, last: bigint, given: Value | undefined): number | bigint {
  if (last < first) throw new ExecutionError(`there is no number from ${first} to ${last}`);
  return int(first + randomFor(given).below(last - first + 1n));
}

export function numberFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'random.rand_int',
      summary: 'Return a whole number from start to end, both included.',
      example: '0 59 seed=web1',
      params: { start: whole.default(1), end: whole.default(10), seed },
      run: (args) => between(BigInt(args.start), BigInt(args.end), args.seed),
    }),
    defineFunction({
      name: 'random.seed',
      summary: 'Return a whole number below range, which is always the same for one minion.',
      example: '60',
      params: { range: whole.default(10), hash: seed.about("The seed, in place of the minion's id.") },
      run: ({ range, hash }, { grains, config }) =>
        between(0n, BigInt(range) - 1n, hash ?? grains.get('id') ?? config.id),
    }),
    defineFunction({
      name: 'random.sample',
      summary: 'Return some items of a list, in a random order.',
      example: "'[a, b, c]' 2",
      params: { value: items, size: count, seed },
      run: (args) => seededSample(args.value, args.size, args.seed ?? null),
    }),
    defineFunction({
      name: 'random.shuffle',
      summary: 'Return a list in a random order.',
      params: { value: items, seed },
      run: (args) => seededSample(args.value, args.value.length, args.seed ?? null),
    }),
  ];
}
