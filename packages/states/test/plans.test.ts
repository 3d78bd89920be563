import { expect, test } from 'vitest';
import { blocked, carryOut } from '../src/index.ts';
import { plain } from './tree.ts';

/** `middle` is what the second of three steps does. */
function planWith(middle, more = {}) {
  const step = (name, apply = () => {}) => ({
    changes: { files: { [name]: 'new' } },
    apply(applied) {
      applied.push(name);
      return apply();
    },
  });
  return { kind: 'change', would: 'would', done: 'done', steps: [step('a'), step('b', middle), step('c')], ...more };
}

async function outcomeOf(plan, isDryRun) {
  const applied = [];
  let acts = 0;
  const manner = { isDryRun, acted: () => acts++, explain: (error) => `thrown: ${error.message}` };
  const { result, comment, changes = null } = await carryOut(plan, applied, manner);
  expect(acts, 'the host hears of each step').toBe(applied.length);
  return { result, comment, changes: plain(changes), applied: applied.join('') };
}

const ALL = { a: 'new', b: 'new', c: 'new' };

test.each([
  ['succeeds', () => {}, true, 'done', ALL, 'abc'],
  ['learns its changes', () => ({ changes: { files: { b: 2 } } }), true, 'done', { ...ALL, b: 2 }, 'abc'],
  ['has a comment', () => ({ comment: 'noted' }), true, 'noted', ALL, 'abc'],
  ['fails', () => ({ result: false, comment: 'no' }), false, 'no', { a: 'new' }, 'ab'],
  ['fails halfway', () => ({ result: false, changes: { files: { b: 1 } } }), false, 'done', { a: 'new', b: 1 }, 'ab'],
  ['cannot tell', () => ({ result: null }), null, 'done', { a: 'new' }, 'ab'],
  ['throws', () => Promise.reject(new Error('broke')), false, 'thrown: broke', { a: 'new' }, 'ab'],
])('a plan whose second step %s', async (_, middle, result, comment, files, applied) => {
  expect(await outcomeOf(planWith(middle), false)).toEqual({ result, comment, changes: { files }, applied });
  const preview = { result: null, comment: 'would', changes: { files: ALL }, applied: '' };
  expect(await outcomeOf(planWith(middle), true)).toEqual(preview);
});

test.each([
  [{ changes: { n: 1 } }, false, null],
  [{ changes: { n: 1 } }, true, true],
  [{ changes: {} }, false, true],
  [{ changes: { n: 1 }, result: false }, false, false],
])('a rehearsal that gives %j (final: %s) has the result %s', async (report, isRehearsalFinal, result) => {
  const plan = planWith(undefined, { isRehearsalFinal, rehearse: async () => ({ comment: 'rehearsed', ...report }) });
  expect(await outcomeOf(plan, true)).toEqual({ result, comment: 'rehearsed', changes: report.changes, applied: '' });
  expect(await outcomeOf(plan, false)).toMatchObject({ comment: 'done', applied: 'abc' });
});

test.each([
  [true, null, { user: 'new' }],
  [false, false, null],
])('a blocked plan (dry run: %s) has the result %s', async (isDryRun, result, changes) => {
  expect(await outcomeOf(blocked('no such user', { user: 'new' }), isDryRun)).toMatchObject({ result, changes });
});
