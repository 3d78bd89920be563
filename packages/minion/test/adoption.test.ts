import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { adoptJobs } from '../src/jobs/adoption.ts';
import { ScheduledJobs } from '../src/jobs/scheduled-jobs.ts';
import { jidOf, newDaemon, newJournal, order, returned } from './support.ts';

/** What an earlier daemon left: job 1 with a process that lives until `end`. */
async function leftRunning(more = {}) {
  const disk = newJournal();
  const child = spawn('cat');
  const end = () => void child.stdin.end();
  onTestFinished(end);
  await disk.journal.recordJob(order(1, 'cmd.run', more));
  disk.journal.recordProcess(jidOf(1), child.pid);
  return { disk, end, pid: child.pid };
}

function restart(disk) {
  const daemon = newDaemon(disk);
  const [stopping, occupied] = [new AbortController(), []];
  onTestFinished(() => stopping.abort());
  adoptJobs({ ...daemon, turns: { occupyUntil: (ended) => occupied.push(ended) } }, stopping.signal);
  return { ...daemon, stopping, occupied };
}

test('a living process is listed at once, takes a turn, and has its return sent when it ends', async () => {
  const { disk, end, pid } = await leftRunning();
  const { jobs, occupied, sent, files } = restart(disk);
  expect([jobs.openJobs(), occupied.length]).toEqual([[{ jid: jidOf(1), pid }], 1]);
  await disk.journal.recordReturn(returned(1));
  expect(sent).toEqual([]);
  end();
  await expect.poll(files).toEqual([]);
  expect(sent).toMatchObject([returned(1)]);
});

test.each([
  ['has returned', ({ journal }) => journal.recordReturn(returned(1)), false],
  ['has no process', () => {}, true],
  ['is torn', ({ folder }) => writeFileSync(join(folder, `${jidOf(1)}.job`), ''), true],
])('a job that %s is reported and takes no turn', async (_, leave, interrupted) => {
  const disk = newJournal();
  await disk.journal.recordJob(order(1));
  await leave(disk);
  const { jobs, occupied, sent, files } = restart(disk);
  await expect.poll(files).toEqual([]);
  expect(sent).toMatchObject([{ method: 'job.return', jid: jidOf(1), interrupted }]);
  expect([occupied, jobs.hasSeen(jidOf(1))]).toEqual([[], true]);
});

test('a journal that cannot be read for a while is not taken for the end of the process', async () => {
  const { disk } = await leftRunning();
  const { journal, sent } = restart(disk);
  let failures = 0;
  journal.livingProcess = () => {
    failures++;
    throw new Error('too many open files');
  };
  await expect.poll(() => failures).toBeGreaterThan(1);
  expect(sent).toEqual([]);
});

test('a daemon that stops leaves the job to the next', async () => {
  const { disk } = await leftRunning();
  const { stopping, occupied, jobs, files } = restart(disk);
  stopping.abort();
  await occupied[0];
  expect([jobs.get(jidOf(1)).phase, files()]).toEqual(['started', ['1.job', '1.pid']]);
});

test('a scheduled job counts as running, is not listed to the master, and is reported as its own', async () => {
  const { disk, end } = await leftRunning({ tgt_type: 'own', tgt: 'web', schedule: 'nightly' });
  const daemon = restart(disk);
  const runs = () => ['nightly', 'hourly'].map((name) => new ScheduledJobs(daemon).adoptedRunsOf(name));
  expect([runs(), daemon.jobs.openJobs()]).toEqual([[1, 0], []]);
  end();
  await expect.poll(() => daemon.sent).toMatchObject([{ method: 'job.report', origin: jidOf(1), interrupted: true }]);
  expect(runs()).toEqual([0, 0]);
});
