import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FileMinion } from '../../../test/file-support.ts';

const STATE = 'file.retention_schedule';
const holding = (names: string[]) => new FileMinion(Object.fromEntries(names.map((name) => [`out/${name}`, ''])));

test.each([
  [{ most_recent: 2 }, '2024-03-01 2024-03-02 2024-03-03', '2024-03-02 2024-03-03'],
  [{ first_of_month: 'all' }, '2023-03-09 2024-03-02 2024-03-03', '2023-03-09 2024-03-02'],
  [{ first_of_year: 1, most_recent: 1 }, '2023-03-09 2024-03-02 2024-03-03 2024-04-01', '2024-03-02 2024-04-01'],
  [{ first_of_week: 1 }, '2024-03-03 2024-03-04 2024-03-10 2024-03-11', '2024-03-04 2024-03-11'],
  // Salt takes 1 January 2021, which lies in week 53, for the newest week of that year.
  [{ first_of_week: 1 }, '2020-12-28 2021-01-01 2021-03-01 2021-03-08', '2021-01-01 2021-03-01 2021-03-08'],
  [{ most_recent: 1 }, '2023-02-29 2024-01-01 2024-01-01.txt 2024-01-02', '2023-02-29 2024-01-01.txt 2024-01-02'],
])('%o of %s keeps %s', async (retain, names, kept) => {
  const minion = holding(names.split(' '));
  await minion.converge(STATE, '', { retain, strptime_format: '%Y-%m-%d' });
  expect(Object.keys(minion.tree()).join(' ')).toBe(kept);
});

test('times of modification count in the given zone', async () => {
  const minion = holding(['21', '22', '23']);
  for (const hour of [21, 22, 23]) utimesSync(minion.path(`out/${hour}`), 0, new Date(Date.UTC(2024, 6, 1, hour)));
  const { changes } = await minion.converge(STATE, '', { retain: { first_of_day: 5 }, timezone: 'Europe/Berlin' });
  expect(changes).toEqual({ retained: ['22', '21'], deleted: ['23'], ignored: ['..', '.'] });
});

test.each([{}, { most_recent: 0 }, { most_recent: null }, { first_of_days: 3 }])('refuses %o', async (retain) => {
  expect(await holding(['a', 'b']).refusal(STATE, '', { retain })).toContain('retain');
});
