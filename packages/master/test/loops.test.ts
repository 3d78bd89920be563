import { MAX_CAUSE_LENGTH } from '@muster/protocol';
import { expect, test } from 'vitest';
import { Repeats, stepFrom } from '../src/reactor/loops.ts';

const FLEET = Array.from({ length: 30 }, (_, n) => `m${n}`);

/** Runs reactions to every return, until none is left. `next` names the reactions to a return and their minions. */
function runsOf(first, next) {
  const repeats = new Repeats();
  const waiting = [{ ...first, cause: undefined }];
  const runs = {};
  let announced = 0;
  for (const { declaration, minions, cause } of waiting) {
    const step = stepFrom(cause, { declaration });
    const refusal = step.repeats && repeats.refusal(step.repeats, minions);
    if (refusal?.isNews) announced++;
    if (refusal) continue;
    if (step.repeats) repeats.count(step.repeats, minions);
    runs[declaration] = (runs[declaration] ?? 0) + 1;
    for (const id of minions) waiting.push(...next(declaration, id).map((each) => ({ ...each, cause: step.cause })));
  }
  return { ...runs, announced };
}

test('a second step runs for every return of the first, on its own minion or all on one', () => {
  for (const target of [(id) => id, () => 'balancer']) {
    const next = (step, id) => (step === 'step1' ? [{ declaration: 'step2', minions: [target(id)] }] : []);
    expect(runsOf({ declaration: 'step1', minions: FLEET }, next)).toEqual({ step1: 1, step2: 30, announced: 0 });
  }
});

test('a reaction may hand itself on through the whole fleet', () => {
  const next = (declaration, id) =>
    FLEET.slice(FLEET.indexOf(id) + 1)
      .slice(0, 1)
      .map((id) => ({ declaration, minions: [id] }));
  expect(runsOf({ declaration: 'roll', minions: ['m0'] }, next)).toEqual({ roll: 30, announced: 0 });
});

test('a loop that fans out is counted as one, also through a second reaction', () => {
  const again = (declaration) => [{ declaration, minions: FLEET }];
  expect(runsOf({ declaration: 'ping', minions: FLEET }, again)).toEqual({ ping: 11, announced: 1 });
  const other = (declaration, id) =>
    declaration === 'ping' ? [{ declaration: 'pong', minions: [id] }] : again('ping');
  expect(runsOf({ declaration: 'ping', minions: FLEET }, other)).toEqual({ ping: 11, pong: 330, announced: 1 });
});

test('a cause stays within its limit, whatever came before', () => {
  let cause = 'not a link';
  for (let n = 0; n < 1000; n++) cause = stepFrom(cause, { declaration: `step ${n}` }).cause;
  expect(cause.length).toBeLessThanOrEqual(MAX_CAUSE_LENGTH);
  expect(stepFrom(cause, { declaration: 'step 900' }).repeats).toBeDefined();
});
