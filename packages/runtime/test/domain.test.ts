import { expect, test } from 'vitest';
import { tablesOf } from '../src/index.ts';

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
