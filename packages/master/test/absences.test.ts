import { expect, test } from 'vitest';
import { Absences } from '../src/jobs/absences.ts';

/** Looks once a second, and gives the second at which each wait ends. */
function endings(absences, from, to, eachSecond = () => {}) {
  const ended = {};
  for (let second = from; second <= to; second++) {
    eachSecond(second);
    for (const { id } of absences.takeOverdue(second * 1000)) ended[id] = second;
  }
  return ended;
}

test('a wait goes on while other minions of the job come back, but not for one that keeps coming', () => {
  const [absences, job] = [new Absences(), {}];
  const returning = Array.from({ length: 20 }, (_, id) => ({ id, job }));
  const waits = [...returning, { id: 'dead', job }, { id: 'of another job', job: {} }];
  for (const each of waits) absences.begin(each, 10_000);
  const comeBack = (second) => {
    const each = returning[Math.min(second, 19)];
    absences.begin(each, 1_000_000);
    absences.noteComeback(each, second * 1000);
  };
  expect(endings(absences, 0, 60, comeBack)).toEqual({ 'of another job': 11, dead: 22 });
});

test('a stall of the master does not use up the wait', () => {
  const absences = new Absences();
  absences.begin({ id: 'a', job: {} }, 10_000);
  expect({ ...endings(absences, 0, 4), ...endings(absences, 64, 100) }).toEqual({ a: 71 });
});
