import assert from 'node:assert/strict';
import { dumpJson, parseJson, repr } from '@muster/values';
import { type FuzzTarget, unlessRefused } from '../target.ts';

function isStandardJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const target: FuzzTarget = {
  covers: /values\/src\/(json\/\w+|position)\.ts$/,
  seeds: ['{"a": [1, 2.5, null], "b": "c"}', '0'],
  words: [
    'true',
    'false',
    'NaN',
    '-Infinity',
    '\\u00e9',
    '\\ud83d',
    '1e400',
    '-0.0',
    '9007199254740993',
    '{"":',
    '[[[[',
  ],
  check(input) {
    const text = input.toString();
    const value = unlessRefused(() => parseJson(text));
    // Beyond the standard, Python reads these words. The length keeps clear of the limit on nesting.
    if (text.length < 1000 && !/NaN|Infinity|^\ufeff/.test(text))
      assert.equal(value !== undefined, isStandardJson(text));
    if (value === undefined) return;
    for (const options of [{}, { indent: 1, ensureAscii: true }]) {
      assert.equal(repr(parseJson(dumpJson(value, options))), repr(value));
    }
  },
};
