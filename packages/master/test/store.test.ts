import { writeFileSync } from 'node:fs';
import { silentLogger } from '@muster/config';
import { expect, test } from 'vitest';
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
