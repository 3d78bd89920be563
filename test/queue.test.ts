import { existsSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { heldJob } from './support/held-job.ts';

/** A minion with room for one job, which is taken. */
async function fullMinion({ expect, onTestFinished }) {
  const fleet = await startFleet(
    { master: { timeout: 600 }, minions: { a: { process_count_max: 1 } } },
    onTestFinished,
  );
  const first = await heldJob(fleet, expect);
  const outcomeOf = async (jid) => (await fleet.runner('jobs.outcomes', jid)).a;
  const enqueue = async (mark, target = { tgt: 'a' }) => {
    const calls = [{ fun: 'cmd.run', arg: [`echo ${mark} >>${fleet.path('marks')}`] }];
    const { jid } = await fleet.client.publish({ ...target, calls });
    await expect.poll(() => outcomeOf(jid)).toBe('queued');
    return jid;
  };
  const marks = () => (existsSync(fleet.path('marks')) ? readFileSync(fleet.path('marks'), 'utf8') : '');
  return { fleet, first, outcomeOf, enqueue, marks };
}

describe.concurrent('jobs that wait for their turn', () => {
  test('are queued and not active, start in order, and never start once killed', async (context) => {
    const { expect } = context;
    const { fleet, first, outcomeOf, enqueue, marks } = await fullMinion(context);
    const [, killed, last] = [await enqueue('one'), await enqueue('killed'), await enqueue('two')];
    expect(Object.keys(await fleet.runner('jobs.active')).filter((jid) => jid <= last)).toEqual([first.jid]);
    expect((await fleet.job('a', 'saltutil.signal_job', killed, 'USR1')).a.outcome).toBe('failed');
    expect((await fleet.job('a', 'saltutil.kill_job', killed)).a.return).toMatch('will not run');
    await expect.poll(() => outcomeOf(killed)).toBe('interrupted');
    first.release();
    await expect.poll(() => outcomeOf(last)).toBe('returned');
    expect(marks()).toBe('one\ntwo\n');
  });

  test('outlast a restart of the minion, behind the job that it adopts, until all are killed', async (context) => {
    const { expect } = context;
    const { fleet, first, outcomeOf, enqueue, marks } = await fullMinion(context);
    const kept = await enqueue('kept');
    await fleet.minions.a.stop('SIGKILL');
    await fleet.startMinion('a');
    await expect.poll(() => outcomeOf(kept)).toBe('queued');
    first.release();
    await expect.poll(() => outcomeOf(kept)).toBe('returned');
    await heldJob(fleet, expect, 'second');
    const swept = await enqueue('swept');
    expect((await fleet.job('a', 'saltutil.kill_all_jobs')).a.return).toHaveLength(2);
    await expect.poll(() => outcomeOf(swept)).toBe('interrupted');
    expect(marks()).toBe('kept\n');
  });

  test('do not run if their target has stopped holding meanwhile', async (context) => {
    const { expect } = context;
    const { fleet, first, outcomeOf, enqueue, marks } = await fullMinion(context);
    const jid = await enqueue('late', { tgt: 'not G@role:db', tgt_type: 'compound' });
    await fleet.run('salt-call', '-c', fleet.path('a/etc'), 'grains.setval', 'role', 'db');
    first.release();
    await expect.poll(() => outcomeOf(jid)).toBe('not_matched');
    expect(marks()).toBe('');
  });
});
