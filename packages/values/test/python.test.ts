import { describe, expect, test } from 'vitest';
import {
  compare,
  compareText,
  type Dict,
  deepCopy,
  dict,
  equals,
  float,
  mergeDeep,
  parseYaml,
  repr,
  str,
  Tuple,
  traverse,
  tuple,
  type Value,
} from '../src/index.ts';

describe('repr', () => {
  test.each<[Value, string]>([
    [[null, true, 2n ** 70n], '[None, True, 1180591620717411303424]'],
    [
      [float(1), float(-0), 0.0001, 0.00001, float(1e15), float(1e16)],
      '[1.0, -0.0, 0.0001, 1e-05, 1000000000000000.0, 1e+16]',
    ],
    [[Number.NaN, Number.NEGATIVE_INFINITY], '[nan, -inf]'],
    ["it's", `"it's"`],
    [`'"`, `'\\'"'`],
    ['é 😀\n\x7f\xa0\u200b\\', "'é 😀\\n\\x7f\\xa0\\u200b\\\\'"],
    [Uint8Array.of(97, 0, 233), "b'a\\x00\\xe9'"],
    [[tuple([]), tuple([1]), tuple([1, 2])], '[(), (1,), (1, 2)]'],
    [new Map([[443, dict({ a: [] })]]), "{443: {'a': []}}"],
  ])('case %#', (value, expected) => expect(repr(value)).toBe(expected));

  test('a list that holds itself ends', () => {
    const list: Value[] = [1];
    list.push(list);
    expect(str(list)).toBe('[1, [...]]');
  });
});

describe('comparison', () => {
  test.each<[Value, Value, boolean]>([
    [1, float(1), true],
    [true, 1, true],
    ['1', 1, false],
    [null, 0, false],
    [2n ** 60n, float(2 ** 60), true],
    [2n ** 60n + 1n, float(2 ** 60), false],
    [Number.NaN, Number.NaN, false],
    [[1], tuple([1]), false],
    [dict({ a: 1, b: [2] }), dict({ b: [float(2)], a: true }), true],
    [new Map([[1, 'x']]), new Map([[float(1), 'x']]), true],
    [dict({ a: null }), dict({ b: null }), false],
  ])('equals, case %#', (a, b, expected) => expect([equals(a, b), equals(b, a)]).toEqual([expected, expected]));

  test.each<[Value, Value]>([
    [false, 0.5],
    ['Z', 'a'],
    [[1], [1, 0]],
    [
      [null, 1],
      [null, 2],
    ],
    [Uint8Array.of(1), Uint8Array.of(2)],
  ])('order, case %#', (low, high) => expect([compare(low, high), compare(high, low)]).toEqual([-1, 1]));

  test('text is ordered by code point', () => expect(compareText('\uffff', '😀')).toBe(-1));
  test('mixed types have no order', () => expect(() => compare('1', 1)).toThrow('str and int'));
});

describe('nested values', () => {
  const data = parseYaml('{a: [{b: 1}, {c: 2}, 5, {1: one}], 80: port, n: null, s: text}');

  test.each<[string, Value | undefined]>([
    ['a:c', 2],
    ['a:2', 5],
    ['a:-2', 5],
    ['a:1', 'one'],
    ['a:9', undefined],
    ['80', 'port'],
    ['n', null],
    ['n:x', undefined],
    ['s:0', undefined],
  ])('traverse %s', (key, expected) => expect(traverse(data, key)).toBe(expected));

  test('a merge joins dicts, joins lists on request, and leaves its inputs alone', () => {
    const base = dict({ list: [1, 2], inner: { x: 1 }, kept: { y: [] } });
    const update = dict({ list: [2, 3], inner: { z: null } });
    const before = repr([base, update]);
    expect(repr(mergeDeep(base, update))).toBe("{'list': [2, 3], 'inner': {'x': 1, 'z': None}, 'kept': {'y': []}}");
    const joined = mergeDeep(base, update, { mergeLists: true });
    expect(joined.get('list')).toEqual([1, 2, 3]);
    (joined.get('kept') as Dict).clear();
    expect(repr([base, update])).toBe(before);
  });

  test('a copy keeps tuples and sharing', () => {
    const shared = tuple([[1]]);
    const [first, second] = deepCopy([shared, shared]);
    expect(first).toBeInstanceOf(Tuple);
    expect(first).toBe(second);
    expect(first?.[0]).not.toBe(shared[0]);
  });
});
