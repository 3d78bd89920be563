import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { expectReturnedOnce, heldJob, IMPATIENT, JOURNAL } from './support/held-job.ts';
import { isAlive, signalGroup } from './support/signals.ts';

describe.concurrent('jobs', () => {
  test('a return waits out a master that was killed, and its caller gets it', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    const followed = (async () => {
      for await (const { result } of fleet.client.follow(job.jid)) if (result) return result.return;
    })();
    await fleet.master.stop('SIGKILL');
    job.release();
    await expect.poll(() => isAlive(job.pid)).toBe(false);
    await fleet.startMaster();
    expect(await followed).toBe('done');
    expect(await expectReturnedOnce(fleet, expect, job)).toBe('done');
  });

  test('a restarted minion adopts a running job', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: IMPATIENT, minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await fleet.minions.a.stop('SIGKILL');
    await expect.poll(job.outcome).toBe('lost');
    await fleet.startMinion('a');
    await expect.poll(job.outcome).toBe('running');
    expect((await fleet.job('a', 'saltutil.find_job', job.jid)).a.return).toMatchObject({ pid: job.pid });
    job.release();
    expect(await expectReturnedOnce(fleet, expect, job)).toBe('done');
  });

  test('a job that ends while both daemons are dead is returned later', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await Promise.all([fleet.master.stop('SIGKILL'), fleet.minions.a.stop('SIGKILL')]);
    job.release();
    await expect.poll(() => isAlive(job.pid)).toBe(false);
    fleet.launchMinion('a');
    await fleet.startMaster();
    expect(await expectReturnedOnce(fleet, expect, job)).toBe('done');
  });

  test.for([
    ['a whole journal', () => {}],
    ['a torn journal', (folder) => readdirSync(folder).map((name) => writeFileSync(`${folder}/${name}`, '\x82'))],
  ])('a job that died with its machine is interrupted and not run again, with %s', async ([, damage], context) => {
    const { expect, onTestFinished } = context;
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await fleet.minions.a.stop('SIGKILL');
    signalGroup(job.pid, 'SIGKILL');
    damage(fleet.path(JOURNAL));
    await fleet.startMinion('a');
    expect(await expectReturnedOnce(fleet, expect, job, 'interrupted')).toMatch('interrupted');
  });

  test('a job whose journal is gone stays lost and is not sent again', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: { timeout: 600 }, minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await fleet.minions.a.stop('SIGKILL');
    signalGroup(job.pid, 'SIGKILL');
    rmSync(fleet.path(JOURNAL), { recursive: true });
    await fleet.startMinion('a');
    expect((await fleet.job('a', 'cmd.run', 'true')).a.outcome).toBe('returned');
    expect([await job.outcome(), job.marks()]).toEqual(['lost', 1]);
  });

  test('a job that was never taken is sent again before its deadline', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: { timeout: 600 }, minions: ['a'] }, onTestFinished);
    fleet.minions.a.signal('SIGSTOP');
    const jid = await fleet.publish('a', 'cmd.run', `echo ran >>${fleet.path('marks')}`);
    await fleet.minions.a.stop('SIGKILL');
    await fleet.startMinion('a');
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ a: 'returned' });
    expect(readFileSync(fleet.path('marks'), 'utf8')).toBe('ran\n');
  });

  test("a job that lay in a frozen minion's socket does not run late", async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    fleet.minions.a.signal('SIGSTOP');
    const { jid, outcomes } = await fleet.client.run({
      tgt: 'a',
      calls: [{ fun: 'cmd.run', arg: [`touch ${fleet.path('late')}`] }],
    });
    expect(outcomes.get('a').outcome).toBe('lost');
    // Past the job's deadline: a minion that is frozen only now takes as long to be lost.
    (await fleet.startMinion('witness')).signal('SIGSTOP');
    await expect.poll(() => fleet.tagged('muster/presence/witness/lost')).toHaveLength(1);
    fleet.minions.a.signal('SIGCONT');
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ a: 'not_delivered' });
    // The job is given up at the sign-in, and presence begins only with the first heartbeat after it.
    await expect.poll(() => fleet.runner('manage.present')).toContain('a');
    expect((await fleet.job('a', 'cmd.run', 'true')).a.outcome).toBe('returned');
    expect(existsSync(fleet.path('late'))).toBe(false);
  });

  test('jobs run side by side, and killing one ends its process tree and no other', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const bystander = await heldJob(fleet, expect);
    const file = fleet.path('pids');
    const command = `(sleep 600 & echo $! >>${file}); setsid sleep 600 & echo $! >>${file}; echo $$ >>${file}; wait`;
    const jid = await fleet.publish('a', 'cmd.run', command);
    const pids = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);
    await expect.poll(() => pids().filter(isAlive)).toHaveLength(3);
    await fleet.job('a', 'saltutil.kill_job', jid);
    await expect.poll(() => pids().filter(isAlive)).toEqual([]);
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ a: 'interrupted' });
    bystander.release();
    expect(await expectReturnedOnce(fleet, expect, bystander)).toBe('done');
  });

  test('a minion that cannot write its journal refuses the job, and says why', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    rmSync(fleet.path(JOURNAL), { recursive: true });
    fleet.write(JOURNAL, 'in the way');
    const refused = await fleet.job('a', 'cmd.run', `touch ${fleet.path('ran')}`);
    expect(refused.a).toMatchObject({ outcome: 'failed', return: expect.stringContaining('did not run the job') });
    expect(existsSync(fleet.path('ran'))).toBe(false);
    rmSync(fleet.path(JOURNAL));
    mkdirSync(fleet.path(JOURNAL));
    expect((await fleet.job('a', 'cmd.run', 'true')).a.outcome).toBe('returned');
  });

  test('a large argument and a large return arrive whole, and the event is trimmed', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const text = 'größe '.repeat(1_000_000);
    const { jid, outcomes } = await fleet.client.run({ tgt: 'a', calls: [{ fun: 'test.echo', arg: [text] }] });
    expect(outcomes.get('a').result.return === text).toBe(true);
    await expect.poll(() => fleet.tagged(`salt/job/${jid}/ret/a`)).toMatchObject([{ return: 'VALUE_TRIMMED' }]);
  });

  test('a second minion on the same folders leaves the first one its jobs', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    expect((await fleet.run('salt-minion', '-c', fleet.path('a/etc'))).code).not.toBe(0);
    job.release();
    expect(await expectReturnedOnce(fleet, expect, job)).toBe('done');
  });
});
