import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from '@muster/protocol';
import { expect, test } from 'vitest';
import { Journal } from '../src/jobs/journal.ts';
import { jidOf, newJournal, order, returned } from './support.ts';

test('a job, its process and its return are read back by another daemon, and by no other user', async () => {
  const { journal, folder, files } = newJournal();
  await journal.recordJob(order(1));
  journal.recordProcess(jidOf(1), process.pid);
  await journal.recordReturn(returned(1));
  const next = new Journal(folder);
  expect(next.recover()).toEqual([jidOf(1)]);
  expect(next.readJob(jidOf(1))).toMatchObject(order(1));
  expect(next.livingProcess(jidOf(1))).toBe(process.pid);
  expect(next.readReturn(jidOf(1))).toMatchObject(returned(1));
  for (const name of files()) expect(statSync(join(folder, jidOf(name))).mode & 0o077, name).toBe(0);
  next.forget(jidOf(1));
  expect([files(), next.holds(jidOf(1)), next.returnBytes(jidOf(1))]).toEqual([[], false, 0]);
});

test('recovery gives the jobs in order, and removes what belongs to none', async () => {
  const { journal, folder, files } = newJournal();
  for (const number of [2, 1]) await journal.recordJob(order(number));
  await journal.recordReturn(returned(3));
  writeFileSync(join(folder, 'notes.job'), '');
  expect(journal.recover()).toEqual([jidOf(1), jidOf(2)]);
  expect(files()).toEqual(['1.job', '2.job']);
});

test.each([
  ['empty', Buffer.alloc(0)],
  ['cut off', encode({ version: 1, entry: order(1) }).subarray(0, 20)],
  ['of another shape', encode({ version: 1, entry: 'text' })],
])('a file that is %s reads as absent, but its job still counts as taken', (_, bytes) => {
  const { journal, folder } = newJournal();
  journal.recover();
  const jid = jidOf(1);
  for (const kind of ['job', 'pid', 'return']) writeFileSync(join(folder, `${jid}.${kind}`), bytes);
  expect(journal.recover()).toEqual([jid]);
  expect([journal.readJob(jid), journal.livingProcess(jid), journal.readReturn(jid)]).toEqual(Array(3).fill(undefined));
});

test('a journal from a later release is refused and left as it is', () => {
  const { journal, folder, files } = newJournal();
  journal.recover();
  writeFileSync(join(folder, `${jidOf(1)}.job`), encode({ version: 2, entry: order(1) }));
  expect(() => journal.recover()).toThrow(expect.objectContaining({ code: 'JOURNAL_UNUSABLE' }));
  expect(files()).toEqual(['1.job']);
});

test('a job runs while its own process lives and has not returned', async () => {
  const { journal, folder } = newJournal();
  const child = spawn('cat');
  for (const number of [1, 2, 3]) await journal.recordJob(order(number));
  journal.recordProcess(jidOf(1), child.pid);
  journal.recordProcess(jidOf(2), child.pid);
  await journal.recordReturn(returned(2));
  const reused = { pid: child.pid, birth: 'an earlier boot/1' };
  writeFileSync(join(folder, `${jidOf(3)}.pid`), encode({ version: 1, entry: reused }));
  const whileAlive = journal.running();
  child.stdin.end();
  await once(child, 'exit');
  expect(whileAlive).toMatchObject([{ jid: jidOf(1), pid: child.pid }]);
  expect(journal.running()).toEqual([]);
});
