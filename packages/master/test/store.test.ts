import { writeFileSync } from 'node:fs';
import { silentLogger } from '@muster/config';
import { dict } from '@muster/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { GroupCommit } from '../src/store/group-commit.ts';
import { Database } from '../src/store/sqlite/database.ts';
import { temporaryFolder } from './support.ts';

test.each([
  ['missing', () => {}, /no such file/],
  ['empty', (path) => writeFileSync(path, ''), /it is empty/],
  ['not a database', (path) => writeFileSync(path, 'x'.repeat(9000)), /not a database/],
  [
    'from a later release',
    (path) => {
      const database = Database.open(path, false);
      database.run('PRAGMA user_version = 999');
      database.close();
    },
    /later release/,
  ],
])('a store that is %s is refused', (_name, prepare, message) => {
  const path = `${temporaryFolder()}/store`;
  prepare(path);
  expect(() => Database.open(path, true)).toThrow(message);
});

test('while the disk refuses, a waiting writer is told and recorded facts are kept in order', async () => {
  const committed = [];
  let isFull = true;
  const commits = new GroupCommit(async (lists) => {
    if (isFull) throw new Error('disk is full');
    committed.push(...lists.flat());
  }, silentLogger);
  commits.record(['first']);
  await expect(commits.write(['refused'])).rejects.toThrow('disk is full');
  commits.record(['second']);
  isFull = false;
  await expect.poll(() => committed).toEqual(['first', 'second']);
});

test('a stream of records is gathered into few commits, and a write that someone waits for is not held up', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const batches = [];
  const commits = new GroupCommit(async (lists) => void batches.push(lists.flat()), silentLogger);
  const records = Array.from({ length: 500 }, (_, index) => `record${index}`);
  for (const record of records) {
    commits.record([record]);
    await vi.advanceTimersByTimeAsync(1);
  }
  expect(batches[0]).toEqual(['record0']);
  expect(batches.length).toBeLessThan(30);
  void commits.write(['awaited']);
  await vi.advanceTimersByTimeAsync(0);
  expect(batches.flat()).toEqual([...records, 'awaited']);
});

test('what is kept for a full disk is bounded in bytes, and what is dropped is logged and announced', async () => {
  const [committed, errors] = [[], []];
  let isFull = true;
  const commit = async (lists) => {
    if (isFull) throw new Error('disk is full');
    committed.push(...lists.flat());
  };
  const log = { ...silentLogger, error: (message) => errors.push(message) };
  const commits = new GroupCommit(commit, log, { eventBytes: 25_000, bytes: 35_000 });
  await expect(commits.write([{ op: 'event' }])).rejects.toThrow('disk is full');
  const padding = 'x'.repeat(10_000);
  for (const tag of '1234') commits.record([{ op: 'event', tag, data: dict({ padding }) }]);
  for (const tag of '56') commits.record([{ op: 'result', tag, padding }]);
  for (const tag of '789') commits.record([{ op: 'minion', id: 'a', tag, grains: dict({ padding }) }]);
  isFull = false;
  await commits.write([]);
  await commits.close();
  expect(committed.map(({ tag }) => tag)).toEqual(['1', '2', '5', '9', 'muster/events/dropped']);
  expect(committed.at(-1).data.get('count')).toBe(3);
  expect(errors.slice(1)).toEqual([
    expect.stringContaining('1 events and 0 other records were dropped'),
    expect.stringContaining('1 events and 1 other records were dropped'),
  ]);
});
