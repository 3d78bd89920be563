import assert from 'node:assert/strict';
import { decode, encode, peerCall } from '@muster/protocol';
import { callArguments, readWords, repr } from '@muster/values';
import type { FuzzTarget } from '../target.ts';

/** Words are divided by NUL, the one character that they cannot hold. No word may be refused. */
export const target: FuzzTarget = {
  covers: /protocol\/src\/peer-calls\.ts$|values\/src\/(arguments|yaml\/(parse|constructor|scalars|error))\.ts$/,
  seeds: ['nginx\0refresh=True\x001.5', 'pillar={"a": [1, 2]}\0[a, b]\0echo # c'],
  words: [
    ...['__kwarg__', '{__kwarg__: true}', 'None', 'cmd=', '==', '---', '0x1F', '1_0', '1:30', '.inf', '1.0e+3', 'é='],
    ...['!!int ', '!!float ', '!!binary ', '!!set ', '!!omap ', '&a ', '*a', '<<: ', ': ', '"\\ud800"', '\0'],
  ],
  check(input) {
    const words = input.toString().split('\0');
    const arg = readWords(words, ['cmd']);
    const { args, kwargs, typed } = callArguments(arg, words);
    assert.equal(typed?.args.length, args.length);
    assert([...typed.kwargs.keys()].every((name) => kwargs.has(name)));
    // An access list judges a peer's call by this reading, so it must be that of a command line.
    const asPeer = callArguments(peerCall('test.arg', words, ['cmd']).arg);
    assert.equal(repr([[...asPeer.args], new Map(asPeer.kwargs)]), repr([[...args], new Map(kwargs)]));
    // The wire holds UTF-8, and its limit on depth counts the list around the words.
    const shown = repr(arg);
    if (!/\\ud[89a-f]/.test(shown) && input.length < 400) assert.equal(repr(decode(encode(arg))), shown);
  },
};
