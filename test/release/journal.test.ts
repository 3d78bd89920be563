import { expect, onTestFinished, test } from 'vitest';
import { heldJob } from '../support/held-job.ts';
import { isAlive, signalGroup } from '../support/signals.ts';
import { onlyReturn, startMixed } from './support.ts';

test('the new minion takes over the journal of the released one, and runs nothing twice', async () => {
  const fleet = await startMixed({ master: 'new', minion: 'released' }, onTestFinished);
  await fleet.startMinion('a');
  const [finished, running, doomed, dead] = await Promise.all(
    ['finished', 'running', 'doomed', 'dead'].map((name) => heldJob(fleet, expect, name)),
  );
  await fleet.minions.a.stop('SIGKILL');
  finished.release();
  signalGroup(dead.pid, 'SIGKILL');
  await expect.poll(() => [finished.pid, dead.pid].filter(isAlive)).toEqual([]);

  fleet.builds.minion = 'new';
  await fleet.startMinion('a');
  expect(await onlyReturn(fleet, expect, finished)).toBe('done');
  expect(await onlyReturn(fleet, expect, dead, 'interrupted')).toMatch('interrupted');

  await expect.poll(running.outcome).toBe('running');
  expect((await fleet.job('a', 'saltutil.find_job', running.jid)).a.return).toMatchObject({ pid: running.pid });
  running.release();
  expect(await onlyReturn(fleet, expect, running)).toBe('done');

  await fleet.job('a', 'saltutil.kill_job', doomed.jid);
  await onlyReturn(fleet, expect, doomed, 'interrupted');
  await expect.poll(() => isAlive(doomed.pid)).toBe(false);

  // Whatever is left in the journal would come up again now.
  await fleet.minions.a.stop();
  await fleet.startMinion('a');
  expect((await fleet.job('a', 'saltutil.running')).a.return).toEqual([]);
  for (const job of [finished, running]) await onlyReturn(fleet, expect, job);
  for (const job of [doomed, dead]) await onlyReturn(fleet, expect, job, 'interrupted');
});
