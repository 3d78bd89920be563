import { expect, test } from 'vitest';
import { indexedTables, indexOf, tablesOf } from '../src/index.ts';

const build = (kind, ...names) => {
  const table = tablesOf(names.map((name) => ({ [kind]: () => [{ name }] })))[kind];
  return [...(typeof table === 'function' ? table() : table).keys()];
};

test.each(['functions', 'states', 'beacons', 'externalPillars', 'renderers', 'returners'])(
  'the table of %s has the rows of all domains, and refuses a name that two of them use',
  (kind) => {
    expect(build(kind, 'a', 'b')).toEqual(['a', 'b']);
    expect(() => build(kind, 'a', 'b', 'a')).toThrow('a is defined twice');
  },
);

test('a renderer cannot take the name of a stage of the pipeline itself', () => {
  expect(() => build('renderers', 'yaml')).toThrow('yaml is defined twice');
});

test('tables with an index know every name, and ask only the domain of the row that is wanted', () => {
  const asked = [];
  const domain = (...names) => ({ functions: () => asked.push(names[0]) && names.map((name) => ({ name })) });
  const registry = { one: domain('a.x', 'a.y'), other: domain('b.x') };
  const { functions } = indexedTables(registry, JSON.parse(JSON.stringify(indexOf(registry))));
  asked.length = 0;
  expect([[...functions.keys()], functions.size]).toEqual([['a.x', 'a.y', 'b.x'], 3]);
  expect([functions.has('b.x'), functions.has('b.y'), functions.get('b.y')]).toEqual([true, false, undefined]);
  expect([functions.get('a.x'), functions.get('a.y')]).toEqual([{ name: 'a.x' }, { name: 'a.y' }]);
  expect(asked).toEqual(['a.x']);
  expect(new Map(functions)).toEqual(tablesOf(Object.values(registry)).functions);
});

test('an index refuses a name that two domains use', () => {
  const domain = { states: () => [{ name: 'a' }] };
  expect(() => indexOf({ one: domain, other: domain })).toThrow('a is defined twice');
});
