import { toValue } from '@muster/values';
import { expect, test } from 'vitest';
import { compareRuns } from './differences.ts';

const KEY = 'file_|-motd_|-/etc/motd_|-managed';
const runOf = (result, changes = {}, comment = '') => toValue({ [KEY]: { result, changes, comment, __sls__: 'base' } });

test.each([
  ['the order of keys and the comment', runOf(null, { a: 1, b: 2 }, 'x'), runOf(null, { b: 2, a: 1 }, 'y'), []],
  ['the result', runOf(true), runOf(null), ['Salt succeeds, and Muster would change it']],
  ['a value', runOf(null, { mode: 644 }), runOf(null, { mode: '644' }), ['the changes differ']],
  ['a state', runOf(true), toValue({}), ['only Salt has this state']],
])('runs that differ in %s', (_, salt, muster, summaries) => {
  expect(compareRuns(salt, muster).differences.map(({ summary }) => summary)).toEqual(summaries);
});

test('a state that fails in both is counted, since it proves nothing', () => {
  expect(compareRuns(runOf(false), runOf(false))).toEqual({ states: 1, failing: 1, differences: [] });
});

test('two runs that were refused do not agree', () => {
  expect(compareRuns(['no such SLS'], ['no such SLS']).problem).toBe(
    'Salt ran no state: no such SLS\nMuster ran no state: no such SLS',
  );
});
