import { expect, test } from 'vitest';
import { callArguments, dict, readWord, readWords, repr, splitKeyword } from '../src/index.ts';

test.each([
  ['0644', '644'],
  ['-5', '-5'],
  ['3.10', '3.1'],
  ['12:30', '750'],
  ['yes', 'True'],
  ['None', 'None'],
  ['~', 'None'],
  ['5 # five', '5'],
  ['"42"', "'42'"],
  [' padded ', "'padded'"],
  ['[1, None]', "[1, 'None']"],
  ['{a: on}', "{'a': True}"],
])('%j is read as %s', (word, expected) => expect(repr(readWord(word))).toBe(expected));

const KEPT = [
  '',
  ' ',
  '1_000',
  '089',
  '1e3',
  'key: value',
  '- item',
  '|',
  '---',
  '...',
  '[open',
  '*',
  'a # b',
  '1\n',
  '=',
];
test.each(KEPT)('%j stays as typed', (word) => expect(readWord(word)).toBe(word));

test.each<[string, [string, string] | undefined]>([
  ['env=A=1', ['env', 'A=1']],
  ['with.dot-é=', ['with.dot-é', '']],
  ['a==b', undefined],
  ['echo x=1', undefined],
  ['1=one', undefined],
  ['a=b\nc', undefined],
])('keyword in %j', (word, expected) => expect(splitKeyword(word)).toEqual(expected));

test('keywords follow the positional values, and the last of a name wins', () => {
  expect(repr(readWords(['a=1', '7', 'b=[1]', 'a=2'], ['b']))).toBe("[7, {'__kwarg__': True, 'a': 2, 'b': '[1]'}]");
});

test('a call keeps each value beside the word it came from', () => {
  const words = ['at=16:10', '{__kwarg__: true, n: 1}', 'true'];
  expect(callArguments(readWords(words), words)).toEqual({
    args: [true],
    kwargs: dict({ n: 1, at: 970 }),
    typed: { args: ['true'], kwargs: dict({ at: '16:10' }) },
  });
});

test('words that do not line up with the values are not used', () => {
  expect(callArguments([1], ['1', '2']).typed).toBeUndefined();
  expect(callArguments([1], ['1', 'runas=root']).typed).toBeUndefined();
});
