import { batchSizeOf, callOf, rolloutOptions } from '@muster/protocol';
import { dict, toValue } from '@muster/values';
import { expect, test } from 'vitest';
import { hasRebootingState, rebootDelayOf } from '../src/rollouts/reboots.ts';
import { Standing } from '../src/rollouts/standing.ts';

const standingOf = (options, ids = 'abcd') =>
  new Standing(rolloutOptions.read(dict(options)), ids.length, new Map([...ids].map((id) => [id, 'waiting'])));
const everyone = () => true;

test.each([
  ['2', 10, 2],
  ['70%', 3, 2],
  ['10%', 3, 1],
  ['%50', 4, 2],
  ['29%', 100, 29],
])('a batch of %s over %d minions has %d slots', (word, minions, slots) => {
  expect(batchSizeOf(word, minions)).toBe(slots);
});

test('a slot that rests stays empty, and an absent minion keeps its place', () => {
  const standing = standingOf({ size: 3 });
  expect(standing.next(1, undefined, (id) => id !== 'a')).toEqual(['b', 'c']);
  expect(standing.next(0, undefined, everyone)).toEqual(['a', 'b', 'c']);
});

test('canaries keep to the batch size, and one that is skipped is replaced', () => {
  const standing = standingOf({ size: 2, canary: 3 }, 'abcdef');
  const startNext = () => standing.next(0, undefined, everyone).map((id) => standing.start(id) ?? id);
  expect(startNext()).toEqual(['a', 'b']);
  standing.leave('a', { hasReturned: true });
  standing.leave('b', { hasReturned: true });
  expect([startNext(), startNext()]).toEqual([['c'], []]);
  standing.skip('c', 'not_delivered');
  expect(startNext()).toEqual(['d']);
  standing.leave('d', { hasReturned: true });
  expect(startNext()).toEqual(['e', 'f']);
});

test('a member of two groups holds up both, and a minion without the grain goes alone', () => {
  const groups = new Map(Object.entries({ a: ['x', 'y'], b: ['y'], d: ['z'] }));
  const standing = standingOf({});
  const rounds = [];
  for (let next = standing.next(0, groups, everyone); next.length > 0; next = standing.next(0, groups, everyone)) {
    for (const id of next) standing.start(id);
    expect(standing.next(0, groups, everyone)).toEqual([]);
    for (const id of next) standing.leave(id, { hasReturned: true });
    rounds.push(next.join(''));
  }
  expect(rounds).toEqual(['ad', 'b', 'c']);
});

test('a reboot is known by its call, or by a state that has made it', () => {
  expect(rebootDelayOf([callOf('cmd.run', ['last reboot'])])).toBe(undefined);
  expect(rebootDelayOf([callOf('pkg.upgrade'), callOf('system.reboot')])).toBe(0);
  expect(rebootDelayOf([callOf('system.reboot', [], dict({ at_time: 2 }))])).toBe(120);
  const run = (name, result, changes) => ({ [`module_|-x_|-${name}_|-run`]: { name, result, changes } });
  const rebooting = [
    run('system.reboot', true, { ret: '' }),
    { 'state.apply': run('x', true, { 'system.reboot': '' }) },
  ];
  const others = [run('system.reboot', true, {}), run('system.reboot', null, { ret: '' }), ['an error']];
  expect([...rebooting, ...others].map((each) => hasRebootingState(toValue(each)))).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});
