import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  type DumpYamlOptions,
  dict,
  dumpYaml,
  float,
  parseYaml,
  parseYamlDocument,
  repr,
  type Value,
} from '../src/index.ts';
import { anyValue } from './arbitrary.ts';

describe('reading', () => {
  test.each([
    ['[yes, Off, y, tRUE, ~, None]', "[True, False, 'y', 'tRUE', None, 'None']"],
    ['[0644, 00, 08, 0o7, -010, 0x1F, 0b11, 1_000]', "[644, 0, '08', '0o7', -8, 31, 3, 1000]"],
    ['[22:22, 8080:80, 09:30, 1:30.5]', "[1342, '8080:80', '09:30', 90.5]"],
    ['[1.0, 5., .5, -.5, 1e3, 1.0e+3, -.inf]', "[1.0, 5.0, 0.5, '-.5', '1e3', 1000.0, -inf]"],
    ['[2021-03-04, 18446744073692774399]', "['2021-03-04', 18446744073692774399]"],
    ['{443: a, "80": b, on: c, ~: d, =: e}', "{443: 'a', '80': 'b', True: 'c', None: 'd', '=': 'e'}"],
    ['[!!str 0644, !!float 1, !!binary aGk=, !!omap [a: 1]]', "['0644', 1.0, b'hi', [('a', 1)]]"],
    ['- &b {a: 1, n: 1}\n- {own: 0, <<: *b, n: 2}', "[{'a': 1, 'n': 1}, {'a': 1, 'own': 0, 'n': 2}]"],
    ['<<: [{a: 1}, {b: 2}]', "{'b': 2, 'a': 1}"],
    ['{"<<": 1}', "{'<<': 1}"],
    ['\ufeffa: |\r\n  x\r\n  y\r\n', "{'a': 'x\\ny\\n'}"],
    ['a: |\n  x', "{'a': 'x'}"],
    ['', 'None'],
    ['# nothing\n---\n', 'None'],
  ])('%j', (text, expected) => expect(repr(parseYaml(text))).toBe(expected));

  // These pass only with the patch to js-yaml.
  test.each([
    ['a:\n  b: [x,\ny\nz]\n  c: "p\nq"', "{'a': {'b': ['x', 'y z'], 'c': 'p q'}}"],
    ['a: &k b\n*k: 1', "{'a': 'b', 'b': 1}"],
    ['a: "b"# note\nc: |# note\n  d\n', "{'a': 'b', 'c': 'd\\n'}"],
    ['a:\n|\n  b\n', "{'a': 'b\\n'}"],
    ['[-]', "['-']"],
    ['\n  a\nb', "'a b'"],
    ['|2\n   a\n', "' a\\n'"],
    [' ---', "'---'"],
  ])('Salt is more lenient than YAML 1.2 in %j', (text, expected) => expect(repr(parseYaml(text))).toBe(expected));

  const doubling = Array.from({ length: 40 }, (_, n) => `- &a${n + 1} [*a${n}, *a${n}]`).join('\n');
  const nesting = Array.from({ length: 300 }, (_, n) => `- &a${n + 1} [*a${n}]`).join('\n');

  test.each([
    ['a: 1\nb: 2\na: 3', 3, "conflicting ID 'a': this key is already on line 1"],
    ['x:\n  1: a\n  true: b', 3, 'conflicting ID True'],
    ['<<: [{a: 1}, {a: 2}]', 1, "conflicting ID 'a'"],
    ['a: 1\n: 2', 2, 'a key is missing'],
    ['a:\n\tb: 1', 2, 'tab'],
    ['a: 1\nb: echo c: d', 2, 'put the value in quotes'],
    ['a: @daily', 1, '@ cannot start a value'],
    ['a: 1\nb:\xa02\nc: 3', 3, 'non-breaking space'],
    ['a: 1\n---\nb: 2', 2, 'second document'],
    ['a: !secret x', 1, 'the tag !secret'],
    ['a: !!int x', 1, 'cannot be read as !!int'],
    ['a: =', 1, 'put it in quotes'],
    ['{{ a }}: 1', 1, 'a key cannot be'],
    ['a: *b', 1, 'has no anchor'],
    ['&a [*a]', 1, 'inside the value'],
    ['\n# \x1b', 2, 'U+001B'],
    ['['.repeat(100_000), 1, 'nesting'],
    [`- &a0 x\n${doubling}`, 20, 'aliases expand'],
    [`- &a0 x\n${nesting}`, 201, 'aliases nest'],
  ])('malformed text %# is refused', (text, line, problem) => {
    const fault = { code: 'INVALID_YAML', line, problem: expect.stringContaining(problem) };
    expect(() => parseYaml(text, { file: 'top.sls' })).toThrow(expect.objectContaining(fault));
    expect(() => parseYaml(text, { file: 'top.sls' })).toThrow(`top.sls, line ${line}`);
  });

  test('very long numbers in base 60', () => {
    expect(parseYaml(`1${':00'.repeat(500_000)}:07`) === 60n ** 500_001n + 7n).toBe(true);
    expect(parseYaml(`0${':0'.repeat(200)}.5`)).toBe(0.5);
  });

  test('very many merge keys take time in proportion', () => {
    const merges = Array.from({ length: 80_000 }, (_, index) => `<<: {${index}: 0}\n`);
    expect(parseYaml(merges.join(''))).toHaveProperty('size', 80_000);
  });

  test('a document knows the lines of its keys and items', () => {
    const { lineOf } = parseYamlDocument('# note\r\na: 1\r\nb:\r\n  c:\r\n    - x\r\n    - y\r\n');
    const paths = [['a'], ['b', 'c'], ['b', 'c', 1], ['b', 'absent'], ['absent']];
    expect(paths.map(lineOf)).toEqual([2, 4, 6, 3, undefined]);
  });
});

describe('writing', () => {
  const shared = [1];

  test.each<[Value, DumpYamlOptions, string]>([
    ['plain', {}, 'plain\n'],
    [dict({ b: 1, a: [1, { c: [] }] }), {}, 'a:\n- 1\n- c: []\nb: 1\n'],
    [dict({ b: [1], a: null }), { flow: true, sortKeys: false }, '{b: [1], a: null}\n'],
    [dict({ a: [[1, 2], { b: 3 }] }), { flow: false, indent: 4 }, 'a:\n-   - 1\n    - 2\n-   b: 3\n'],
    [
      ['yes', '0644', '089', '', 'a: b', '#', "it's", 'a,b'],
      {},
      "['yes', '0644', 089, '', 'a: b', '#', it's, 'a,b']\n",
    ],
    [[float(1e17), Number.NaN, float(2)], {}, '[1.0e+17, .nan, 2.0]\n'],
    ['a\nb', {}, "'a\n\n  b'\n"],
    ['😀 é\t', {}, '"\\U0001F600 é\\t"\n'],
    ['a\u2028b\u2029', {}, '"a\\Lb\\P"\n'],
    ['é', { allowUnicode: false }, '"\\xE9"\n'],
    ['one two three four', { width: 10 }, 'one two three\n  four\n'],
    [['aaaa', 'bbbb', 'cccc'], { width: 10 }, '[aaaa, bbbb,\n  cccc]\n'],
    [dict({ 'a\nb': 1 }), { flow: false }, "? 'a\n\n  b'\n: 1\n"],
    [Buffer.from('hi'), {}, '!!binary |\n  aGk=\n'],
    [[shared, shared], {}, '- &id001 [1]\n- *id001\n'],
  ])('case %#', (value, options, expected) => expect(dumpYaml(value, options)).toBe(expected));

  test('what is written reads back the same', () => {
    const style = fc.record({ flow: fc.constantFrom(null, true, false), width: fc.constantFrom(10, 80) });
    fc.assert(
      fc.property(anyValue, style, (value, options) => {
        expect(repr(parseYaml(dumpYaml(value, { ...options, sortKeys: false })))).toBe(repr(value));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
