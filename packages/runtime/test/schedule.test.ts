import { silentLogger } from '@muster/config';
import { dict } from '@muster/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readScheduledJob } from '../src/schedule/job.ts';
import { Scheduler } from '../src/schedule/scheduler.ts';

const jobOf = (spec) =>
  readScheduledJob('job', dict({ function: 'test.ping', timezone: 'Europe/Oslo', ...spec }), dict({ tea: '4:00pm' }));

test.for([
  ['cron', { cron: '*/30 9 * * mon' }, '2030-01-01T00:00Z', ['01-07T08:00', '01-07T08:30', '01-14T08:00']],
  ['a time of day', { when: '5:00pm' }, '2030-01-01T16:00Z', ['01-02T16:00', '01-03T16:00']],
  [
    'several times',
    { when: ['Friday 12:30am', 'tea'] },
    '2030-01-03T00:00Z',
    ['01-03T15:00', '01-03T23:30', '01-04T15:00'],
  ],
  ['once', { once: '2030-06-01T12:00:00' }, '2030-01-01T00:00Z', ['06-01T10:00', undefined]],
  [
    'once, by a format',
    { once: '01.06.2030 12', once_fmt: '%d.%m.%Y %H' },
    '2030-01-01T00:00Z',
    ['06-01T10:00', undefined],
  ],
  ['a time that summer skips', { when: '2:30am' }, '2030-03-30T12:00Z', ['03-31T01:00', '04-01T00:30']],
  ['a time that autumn repeats', { when: '2:30am' }, '2030-10-26T12:00Z', ['10-27T00:30', '10-28T01:30']],
  ['another zone', { when: '9:00', timezone: 'America/New_York' }, '2030-03-09T00:00Z', ['03-09T14:00', '03-10T13:00']],
])('%s gives the right times', ([, spec, from, expected]) => {
  const job = jobOf(spec);
  let time = Date.parse(from);
  const times = expected.map(() => {
    time = job.nextAfter(time);
    return time && new Date(time).toISOString().slice(5, 16);
  });
  expect(times).toEqual(expected);
});

test.for([
  [{ range: { start: '8:00am', end: '5:00pm' } }, [false, true, false]],
  [{ range: { start: '8:00am', end: '5:00pm', invert: true } }, [true, false, true]],
  [{ skip_during_range: { start: '22:00', end: '6:00' } }, [false, true, false]],
  [{ after: '1/1/2030 11:00am', until: '2030-01-01 22:00' }, [false, true, false]],
])('%j allows a run only in its window', ([spec, expected]) => {
  expect(
    ['03', '11', '22'].map((hour) => jobOf({ hours: 1, ...spec }).isAllowedAt(Date.parse(`2030-01-01T${hour}:00Z`))),
  ).toEqual(expected);
});

test.for([
  [{}, 'exactly one'],
  [{ seconds: 5, cron: '* * * * *' }, 'exactly one'],
  [{ when: 1020 }, 'put it in quotes'],
  [{ once: '2030-02-30T00:00:00' }, 'is not a time'],
  [{ cron: '61 * * * *' }, 'minute'],
  [{ hours: 1, timezone: 'Mars/Base' }, 'Mars/Base'],
  [{ minutes: 'soon' }, 'minutes must be'],
])('%j is refused', ([spec, reason]) => {
  expect(() => jobOf(spec)).toThrow(reason);
});

function schedulerOf(schedule, lastsMs = 0) {
  vi.useFakeTimers({ now: Date.parse('2030-01-01T00:00Z') });
  const [starts, began] = [[], performance.now()];
  const scheduler = new Scheduler({
    log: silentLogger,
    async start({ name }) {
      starts.push(`${name} ${Math.round((performance.now() - began) / 1000)}`);
      await new Promise((resolve) => setTimeout(resolve, lastsMs));
      return { jid: '1', outcome: 'returned' };
    },
  });
  onTestFinished(() => {
    scheduler.stop();
    vi.useRealTimers();
  });
  scheduler.update(dict(schedule), dict());
  scheduler.start();
  return { scheduler, starts };
}

test('maxrunning skips runs, and an update leaves an unchanged job its time', async () => {
  const schedule = {
    one: { function: 'f', seconds: 10 },
    two: { function: 'f', seconds: 10, maxrunning: 2, run_on_start: true },
  };
  const { scheduler, starts } = schedulerOf(schedule, 25_000);
  await vi.advanceTimersByTimeAsync(15_000);
  scheduler.update(dict({ ...schedule, broken: { function: 'f' } }), dict());
  await vi.advanceTimersByTimeAsync(30_000);
  expect(starts.sort()).toEqual(['one 10', 'one 40', 'two 0', 'two 10', 'two 30', 'two 40']);
  expect(Object.fromEntries(scheduler.statusOf('one'))).toMatchObject({
    next_run: '2030-01-01T00:00:50.000Z',
    last_outcome: 'returned',
  });
  expect(scheduler.statusOf('broken').get('error')).toContain('exactly one');
});

test('setting the clock neither repeats a run nor moves an interval', async () => {
  const { starts } = schedulerOf({
    daily: { function: 'f', when: '0:01', timezone: 'UTC' },
    often: { function: 'f', seconds: 100 },
  });
  await vi.advanceTimersByTimeAsync(90_000);
  vi.setSystemTime(Date.parse('2030-01-01T00:00Z'));
  await vi.advanceTimersByTimeAsync(120_000);
  vi.setSystemTime(Date.parse('2030-01-05T12:00Z'));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(starts).toEqual(['daily 60', 'often 100', 'often 200', 'daily 220']);
});

test('splay delays each run within its bounds, and the delays do not add up', async () => {
  const { starts } = schedulerOf({ a: { function: 'f', seconds: 100, splay: { start: 10, end: 20 } } });
  await vi.advanceTimersByTimeAsync(2_050_000);
  expect(
    starts.map((start, run) => Number(start.slice(2)) - 100 * (run + 1)).filter((delay) => delay >= 10 && delay <= 20),
  ).toHaveLength(20);
});
