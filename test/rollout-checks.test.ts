// The fault harness is only worth its checks, so each of those on rollouts is shown a record that it must refuse.
import { expect, test } from 'vitest';
import * as checks from './faults/rollout-checks.ts';
import { parseMarks } from './faults/rollout-marks.ts';

const IN_TURN = 'start a, end a, start b, end b, start c, end c';
const OVERLAPPING = 'start a, start b, end a, end b, start c, end c';
const GATED = 'start a, end a, passed a, start b, end b, passed b, start c, end c, passed c';
const WITHOUT_C = 'start a, end a, start b, end b';

const faultOf = (id, role = 'minion') => [{ id, role, kind: 'kill', from: 1, to: 2 }];
const lostA = { failures: new Map([['a', 'was lost during the job']]) };
const skippedC = { changed: ['a', 'b'], skipped: new Map([['c', 'not_connected']]) };
const stopped = { changed: ['a', 'b'], spared: ['c'], halted: true, halted_reason: 'stop' };

/** The names of the checks that refuse one rollout over a, b and c, of which a and b share a rack. */
function refusals({ marks = IN_TURN, status = {}, faults = [], endings = ['complete'], ...asked }) {
  const ids = ['a', 'b', 'c'];
  const ended = { ended: true, changed: ids, spared: [], skipped: new Map(), failures: new Map(), ...status };
  const record = {
    rollouts: [{ number: 1, jid: '1', ids, size: 1, askedAt: 0, overAt: 3, status: ended, ...asked }],
    rolloutMarks: parseMarks(marks.split(', ').map((mark) => mark.replace(' ', ' 1 '))),
    racks: new Map(Object.entries({ a: 'x', b: 'x', c: 'y' })),
    jobs: [{ jid: '0', publishedAt: -2000 }],
    history: {
      faults,
      returnEvents: new Map([['salt/job/0/ret/c', [{ at: -1000 }]]]),
      events: endings.map((ending) => ({ tag: `salt/batch/1/${ending}` })),
    },
    failoverMs: 0,
  };
  return Object.entries(checks).flatMap(([name, check]) => (check(record).next().done ? [] : [name]));
}

test.each([
  ['minions in turn', {}],
  ['gates in turn', { marks: GATED, isGated: true, canary: 1, onePer: true }],
  ['a plain batch that goes on without a lost minion', { marks: OVERLAPPING, status: lostA, faults: faultOf('a') }],
  ['a minion that is skipped while it is down', { marks: WITHOUT_C, status: skippedC, faults: faultOf('c') }],
  ['a stop', { marks: WITHOUT_C, status: stopped, steering: 'stop', wasSteered: true, held: ['c'] }],
  ['a pause', { marks: IN_TURN.replace('start c', 'resumed -, start c'), steering: 'pause', held: ['c'] }],
])('the checks accept %s', (_, rollout) => {
  expect(refusals(rollout)).toEqual([]);
});

test.each([
  ['noRolloutExceedsItsSize', { marks: OVERLAPPING }],
  ['noRolloutExceedsItsSize', { marks: OVERLAPPING, faults: faultOf('a') }],
  ['noRolloutExceedsItsSize', { marks: GATED.replace('passed a, start b', 'start b, passed a'), isGated: true }],
  [
    'noRolloutExceedsItsSize',
    {
      marks: `${WITHOUT_C}, start c`.replace('end b, ', ''),
      canary: 1,
      status: {
        failures: new Map([
          ['b', 'was lost'],
          ['c', 'was lost'],
        ]),
      },
      faults: [...faultOf('b'), ...faultOf('c')],
    },
  ],
  ['noRolloutRunsAMinionTwice', { marks: `${IN_TURN}, start a, end a` }],
  ['onePerGroupIsInFlight', { marks: OVERLAPPING, size: 2, onePer: true }],
  ['canariesGoAlone', { marks: OVERLAPPING, size: 2, canary: 1 }],
  ['canariesGoAlone', { canary: 1, fails: 'a', status: { failures: new Map([['a', 'failed']]) } }],
  ['nobodyStartsAfterAHaltOrInAPause', { marks: `${IN_TURN}, resumed -`, steering: 'pause', held: ['c'] }],
  [
    'nobodyStartsAfterAHaltOrInAPause',
    { failhard: true, fails: 'b', status: { failures: new Map([['b', 'failed']]) } },
  ],
  ['everyRolloutEnds', { overAt: undefined, status: { ended: false } }],
  ['everyRolloutEnds', { marks: GATED.replace('passed c', 'over -, passed c'), isGated: true }],
  ['everyRolloutEnds', { endings: ['complete', 'complete'] }],
  ['everyRolloutStatusIsTrue', { marks: WITHOUT_C }],
  ['everyRolloutStatusIsTrue', { isGated: true }],
  ['everyRolloutStatusIsTrue', { marks: WITHOUT_C, status: { changed: ['a', 'b'] } }],
  ['everyRolloutStatusIsTrue', { status: skippedC, faults: faultOf('c') }],
  ['noHealthyMinionIsLeftOut', { marks: WITHOUT_C, status: skippedC, faults: faultOf('master', 'master') }],
  ['noHealthyMinionIsLeftOut', { status: lostA }],
  // It has answered a job since its fault.
  [
    'noHealthyMinionIsLeftOut',
    { marks: WITHOUT_C, status: skippedC, faults: [{ id: 'c', role: 'minion', from: -6000, to: -5000 }] },
  ],
  ['noHealthyMinionIsLeftOut', { marks: WITHOUT_C, status: stopped }],
])('%s refuses its case %#', (name, rollout) => {
  expect(refusals(rollout)).toEqual([name]);
});
