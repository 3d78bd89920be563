import fc from 'fast-check';
import { float, int, type Value } from '../src/index.ts';

const PIECES = [
  ...' \n\t:-#\'"\\,[]{}?!&*|>%@`=~é😀\x85\u2028\u2029',
  'word',
  'several words ',
  'yes',
  '1',
  '---',
  '<<',
];

export const awkwardText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 30 });

/** Values that both JSON and YAML can hold. */
export const anyValue = fc.letrec<{ value: Value }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(awkwardText, fc.constantFrom(null, true, false), fc.bigInt().map(int), fc.double().map(float)),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.array(fc.tuple(awkwardText, tie('value')), { maxLength: 5 }).map((entries) => new Map(entries)),
  ),
})).value;
