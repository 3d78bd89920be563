import assert from 'node:assert/strict';
import { dumpYaml, isDict, isList, parseYaml, repr, type Value } from '@muster/values';
import { type FuzzTarget, unlessRefused } from '../target.ts';

const STYLES = [{}, { flow: true, width: 10, allowUnicode: false }, { flow: false, width: 10, indent: 4 }];

/** As in Salt, a tuple is written as a list. */
function withoutTuples(value: Value): Value {
  if (isList(value)) return value.map(withoutTuples);
  return isDict(value) ? new Map(Array.from(value, ([key, member]) => [key, withoutTuples(member)])) : value;
}

function readsBack(value: Value): void {
  const expected = repr(withoutTuples(value));
  for (const style of STYLES) assert.equal(repr(parseYaml(dumpYaml(value, { ...style, sortKeys: false }))), expected);
}

export const target: FuzzTarget = {
  covers: /values\/src\/yaml\/[\w-]+\.ts$|js-yaml\/.*\.m?js$/,
  seeds: [
    'a:\n  b: [1, 2.5, yes, ~]\n  c: "d\\n"\n',
    '- &x {a: 1}\n- <<: *x\n  b: |\n    text\n',
    "? 'k'\n: !!str >-\n  folded\n",
  ],
  words: [
    ...'int float binary set omap pairs bool null merge map seq'.split(' ').map((type) => `!!${type} `),
    ...['&a ', '*a', '<<: ', '- ', ': ', '? ', '\n  ', '---\n', '...\n', '|+', '>2', ' #', '%YAML 1.1\n', '%TAG ! x\n'],
    ...['0x1F', '0b1', '1:30', '.inf', '.nan', '1.0e+3', '2021-03-04', '\\U0001F600', '\\ud800', '\\x85', '\\L'],
    ...['\u2028', '\x85', '\ufeff', '\xa0', '😀', '\r\n'],
  ],
  check(input) {
    const text = input.toString();
    // Text that is not YAML still tests the writer, as a string.
    readsBack(unlessRefused(() => parseYaml(text)) ?? new Map([[text, [text]]]));
  },
};
