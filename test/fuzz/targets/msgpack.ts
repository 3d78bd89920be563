import assert from 'node:assert/strict';
import { decode, encode } from '@muster/protocol';
import { repr } from '@muster/values';
import { type FuzzTarget, hex, unlessRefused } from '../target.ts';

export const target: FuzzTarget = {
  covers: /protocol\/src\/(scan|reader|codec)\.ts$/,
  seeds: [encode({ fun: 'test.ping', arg: [1, -200, 1.5, null, true] }), hex('c7 03 02 92 01 02'), hex('01')],
  words: ['d701 3ff0000000000000', 'c70942', 'd40290', 'dc0001', 'de0001', 'cb', 'cf', 'd3', 'efbbbf'].map(hex),
  check(input) {
    const value = unlessRefused(() => decode(input));
    if (value !== undefined) assert.equal(repr(decode(encode(value))), repr(value));
  },
};
