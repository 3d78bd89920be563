import { expect, test } from 'vitest';
import { withArrivals } from '../dashboard/model/event-log.ts';
import { endingFinder, groupEndings } from '../dashboard/model/outcomes.ts';
import { statesIn } from '../dashboard/model/states.ts';
import { diffLines, outputLines } from '../dashboard/model/text.ts';

const run = (state) => ({ 'cmd_|-a_|-a_|-run': { result: true, comment: '', changes: {}, __run_num__: 0, ...state } });

function grouped(returns, job = {}) {
  const endingOf = endingFinder();
  const endings = Object.entries(returns).map(([id, value]) => [
    id,
    endingOf({ fun: 'state.apply', ...job }, { id, outcome: 'returned', result: { return: value, retcode: 0 } }),
  ]);
  return groupEndings(endings).map(({ outcome, ids }) => `${outcome} ${ids}`);
}

test('a preview that is in pchanges is shown', () => {
  expect(statesIn(run({ result: null, pchanges: { shell: '/bin/sh' } }))).toMatchObject([
    { verdict: 'would_change', changes: { shell: '/bin/sh' } },
  ]);
});

test('groups of one size keep their order, whichever minion answered first', () => {
  const expected = ['returned c,d', 'returned a', 'returned b'];
  expect(grouped({ b: 1, a: 2, d: 3, c: 3 })).toEqual(expected);
  expect(grouped({ c: 3, a: 2, d: 3, b: 1 })).toEqual(expected);
});

test('runs that differ only in timing and pids are alike at any depth', () => {
  const inJob = (pid, stdout) => ({ 'state.apply': run({ duration: pid, changes: { pid, stdout, retcode: 0 } }) });
  expect(grouped({ a: inJob(1, 'x'), b: inJob(2, 'x'), c: inJob(3, 'y') })).toEqual(['returned a,b', 'returned c']);
  expect(grouped({ a: { pid: 1, duration: 1 }, b: { pid: 2, duration: 1 }, c: { pid: 1, duration: 2 } })).toHaveLength(
    3,
  );
});

test('a run that applied nothing never reads as a success', () => {
  const returns = { a: run({}), b: run({ result: null }) };
  expect(grouped(returns, { dry_run: true })).toEqual(['would_change b', 'no_change a']);
  expect(grouped(returns)).toEqual(['would_change b', 'returned a']);
  expect(grouped({ a: run({}) }, { mock: true })).toEqual(['previewed a']);
});

test('a real run that changed something does not read as a preview, though one of its states was only tested', () => {
  const tested = { 'test_|-b_|-b_|-nop': { result: null, comment: '', changes: {} } };
  expect(grouped({ a: { ...run({ changes: { stdout: '' } }), ...tested } })).toEqual(['returned a']);
});

test('a plan groups the minions that would change alike, whatever their other states are', () => {
  const own = (id) => ({ [`test_|-${id}_|-${id}_|-nop`]: { result: true, comment: id, changes: {} } });
  const pending = run({ result: null });
  const returns = { a: { ...own('a'), ...pending }, b: { ...own('b'), ...pending }, c: own('c'), d: own('d') };
  expect(grouped(returns, { plan: true, dry_run: true })).toEqual(['would_change a,b', 'no_change c,d']);
});

test('output takes its colours across lines, and no code hides text', () => {
  expect(outputLines('\x1b[1;31ma\r\nb\x1b[0m \x1b[8;30;40mc\x1b[0m\x1b[2K\x07\n10%\r100%\n')).toEqual([
    [{ text: 'a', classes: 'tinted bad bold' }],
    [{ text: 'b', classes: 'tinted bad bold' }, { text: ' ' }, { text: 'c' }, { text: '␇' }],
    [{ text: '10%' }],
    [{ text: '100%' }],
  ]);
});

test('a code that is not whole takes no text with it', () => {
  const lines = outputLines('\x1b[é first\nsecond\x1b(B\x1b[m\n\x1b[?25lthird\x1b[');
  expect(lines.map((spans) => spans.map(({ text }) => text).join(''))).toEqual(['␛[é first', 'second', 'third␛[']);
});

test('a diff shows the control characters of its file', () => {
  expect(diffLines('@@ -1 +1 @@\n-a\r\n+\x1b[31ma\n').map(({ text }) => text)).toEqual([
    '@@ -1 +1 @@',
    '-a␍',
    '+␛[31ma',
  ]);
});

test('a flood pushes out no event that matches the filter', () => {
  const events = (tag, count) => Array.from({ length: count }, () => ({ tag, cursor: '', data: {} }));
  const log = withArrivals(withArrivals([], events('wanted', 1), 'want'), events('other', 2000), 'want');
  expect([log.length, log[0].number, log.at(-1)]).toMatchObject([501, 2001, { tag: 'wanted', number: 1 }]);
});
