import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dict, dumpJson, type JsonOptions, parseJson, repr, type Value } from '../src/index.ts';
import { anyValue } from './arbitrary.ts';

test('reading keeps order, floats and large integers', () => {
  expect(repr(parseJson('\ufeff{"443": 1.0, "80": [1e3, -0, 9007199254740993, NaN, "\\u00e9"]}'))).toBe(
    "{'443': 1.0, '80': [1000.0, 0, 9007199254740993, nan, 'é']}",
  );
});

test.each([
  ['', 'line 1, column 1: expected a value'],
  ['{"a": 1,\n}', 'line 2, column 1: expected a key'],
  ['[1 2]', "expected ',' or ']'"],
  ['"a', 'never closed'],
  ['"\\q"', 'unknown escape'],
  ['"a\tb"', 'control character'],
  ['01', 'more after the value'],
  ['['.repeat(100_000), 'nested more than'],
])('malformed text %# is refused', (text, message) => expect(() => parseJson(text)).toThrow(message));

test.each<[Value, JsonOptions, string]>([
  [dict({ b: [1, {}], a: 'é' }), {}, '{"b": [1, {}], "a": "é"}'],
  [dict({ b: [1], a: [] }), { indent: 2, sortKeys: true }, '{\n  "a": [],\n  "b": [\n    1\n  ]\n}'],
  [[1, 2], { indent: 0 }, '[\n1,\n2\n]'],
  [dict({ a: [1, 2] }), { separators: [',', ':'] }, '{"a":[1,2]}'],
  ['😀\x7f', { ensureAscii: true }, '"\\ud83d\\ude00\\u007f"'],
  [
    new Map<Value, Value>([
      [1, Buffer.from('é')],
      [null, Uint8Array.of(255)],
    ]),
    {},
    `{"1": "é", "null": "b'\\\\xff'"}`,
  ],
])('writing, case %#', (value, options, expected) => expect(dumpJson(value, options)).toBe(expected));

test('what is written reads back the same', () => {
  fc.assert(
    fc.property(anyValue, (value) => repr(parseJson(dumpJson(value))) === repr(value)),
    { seed: 1, numRuns: 500 },
  );
});
