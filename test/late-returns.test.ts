import { rmSync } from 'node:fs';
import { loadMasterConfig, masterPaths } from '@muster/config';
import { connectLocal, controlMethods } from '@muster/protocol';
import { describe, test } from 'vitest';
import { plain, startFleet } from './support/fleet.ts';
import { expectReturnedOnce, heldJob, IMPATIENT } from './support/held-job.ts';
import { rawMinion } from './support/raw-minion.ts';
import { isAlive, signalCommand } from './support/signals.ts';

describe.concurrent('a minion that leaves with a job', () => {
  test('is waited for by a batch and an orchestration, although it is lost at once', async (context) => {
    const { expect, onTestFinished } = context;
    const fleet = await startFleet({ master: { gather_job_timeout: 600 }, minions: ['a'] }, onTestFinished);
    const restarting = () => `${signalCommand(fleet.minions.a.pid, 'SIGTERM')}; echo restarted`;
    const afterRestart = async (losses, running) => {
      await expect.poll(() => fleet.tagged('muster/presence/a/lost')).toHaveLength(losses);
      await fleet.minions.a.done;
      await fleet.startMinion('a');
      return running;
    };
    const batch = fleet.run('salt', '-b', '1', '--static', '--out=json', 'a', 'cmd.run', restarting());
    const { code, stdout } = await afterRestart(1, batch);
    expect([code, JSON.parse(stdout)]).toEqual([0, { a: 'restarted' }]);
    fleet.write('salt/orch.sls', `cmd.run: {salt.function: [tgt: a, arg: ['${restarting()}']]}`);
    expect(await afterRestart(2, fleet.runner('state.orchestrate', 'orch'))).toMatchObject({ retcode: 0 });
  });

  test('has its return stored and announced after the job has expired', async ({ expect, onTestFinished }) => {
    const master = { ...IMPATIENT, keep_jobs_seconds: 0.5, loop_interval: 0.1 };
    const fleet = await startFleet({ master, minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await fleet.minions.a.stop('SIGKILL');
    job.release();
    await expect.poll(() => isAlive(job.pid)).toBe(false);
    await expect.poll(() => fleet.runner('jobs.outcomes', job.jid)).toMatch('There is no job');
    await fleet.master.stop();
    await fleet.configure();
    await fleet.startMaster();
    await fleet.startMinion('a');
    expect(await expectReturnedOnce(fleet, expect, job)).toBe('done');
    expect(fleet.tagged(`salt/job/${job.jid}/ret/a`)).toMatchObject([{ fun: 'cmd.run', return: 'done' }]);
  });

  test('has its return stored as a job of its own by a master that never had the job', async (context) => {
    const { expect, onTestFinished } = context;
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    const job = await heldJob(fleet, expect);
    await fleet.master.stop();
    job.release();
    await fleet.minions.a.stop();
    rmSync(fleet.path('master'), { recursive: true });
    rmSync(fleet.path('a/etc/salt/pki'), { recursive: true });
    await fleet.startMaster();
    fleet.launchMinion('a');
    for await (const { tag, data } of fleet.client.events({ tag: 'salt/job/*/ret/a', since: 'oldest' })) {
      expect(tag).not.toContain(job.jid);
      expect(plain(data)).toMatchObject({ fun: 'cmd.run', return: 'done', metadata: { original_jid: job.jid } });
      break;
    }
  });
});

test('a return for an unknown job is stored once, and masked if nothing says what it is', async ({ expect }) => {
  const fleet = await startFleet();
  const minion = await rawMinion(fleet, 'raw', { role: 'daemon' });
  const { store } = plain(await minion.call('session.ready', { grains: {}, address: '', jobs: [] }));
  const result = { return: 'hush', retcode: 0, success: true };
  const jid = '20200101000000000000';
  await minion.call('job.return', { jid, result });
  await minion.call('job.return', { jid, result });
  // This store would have noted that the return is owed, so it has had this one already.
  await minion.call('job.return', { jid: '20200101000000000001', result, recalled: { user: 'root', store } });
  minion.close();
  await fleet.catchUp();
  const returns = fleet.events.filter(({ tag }) => tag.endsWith('/ret/raw')).map(({ data }) => data);
  expect(returns).toMatchObject([{ fun: 'unknown', metadata: { original_jid: jid } }]);
  expect(JSON.stringify(returns)).not.toContain('hush');
  expect(await fleet.runner('jobs.lookup_jid', returns[0].jid, { __kwarg__: true, unmask: true })).toEqual({
    raw: 'hush',
  });
});

test('a report that comes again after its job has expired is not stored twice', async ({ expect }) => {
  const fleet = await startFleet({ master: { keep_jobs_seconds: 0.1, loop_interval: 0.1 } });
  const minion = await rawMinion(fleet, 'raw');
  const result = { return: true, retcode: 0, success: true };
  const report = async (n) => {
    const origin = `202001010000000000${10 + n}`;
    return plain(await minion.call('job.report', { call: { fun: 'test.ping' }, user: 'schedule', result, origin })).jid;
  };
  const reportAll = () => Promise.all(Array.from({ length: 17 }, (_, n) => report(n)));
  const jids = await reportAll();
  await expect.poll(() => fleet.runner('jobs.outcomes', jids.at(-1))).toMatch('There is no job');
  await reportAll();
  minion.close();
  await fleet.catchUp();
  const returned = fleet.events.filter(({ tag }) => tag.endsWith('/ret/raw'));
  expect(returned.map(({ data }) => data.jid)).toEqual(jids);
});

test('a runner that ended with its master is lost, and nothing more is expected of it', async ({ expect }) => {
  const fleet = await startFleet();
  const { jid } = await fleet.client.runner({ fun: 'test.sleep', arg: [600] }, { async: true });
  await fleet.master.stop('SIGKILL');
  await fleet.startMaster();
  await expect.poll(async () => Object.values(await fleet.runner('jobs.outcomes', jid))).toEqual(['lost']);
  const master = await connectLocal(masterPaths(loadMasterConfig(fleet.configDir)).controlSocket, controlMethods);
  const metrics = await master.call('metrics.read', {}).finally(() => master.close());
  expect(metrics.find(({ name }) => name === 'job_queue_depth').samples.filter(({ value }) => value > 0)).toEqual([]);
});
