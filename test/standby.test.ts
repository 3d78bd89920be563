import { existsSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { startFleet, until } from './support/fleet.ts';
import { expectReturnedOnce, heldJob } from './support/held-job.ts';
import { isAlive, signalProcess } from './support/signals.ts';

async function startSite(onTestFinished, files = {}) {
  const fleet = await startFleet({ minions: ['a'], files }, onTestFinished);
  const call = async (...words) => (await fleet.job('a', ...words)).a.return;
  return { fleet, call, pidOfJob: async () => Number(await call('file.readlink', '/proc/self')) };
}

const CUSTOM = `
import { defineFunction } from 'muster/module';
let calls = 0;
export const next = defineFunction({ name: 'counter.next', summary: 'Count.', run: () => ++calls });
`;

describe.concurrent('a process that stands by', () => {
  test('takes one query after another, with the pillar of the moment, and then ends', async (context) => {
    const { expect, onTestFinished } = context;
    const files = { 'pillar/top.sls': "base: {'*': [site]}", 'pillar/site.sls': 'colour: red' };
    const { fleet, call, pidOfJob } = await startSite(onTestFinished, files);
    const pid = await pidOfJob();
    expect(await call('disk.usage')).toHaveProperty(['/', 'capacity']);
    expect(await call('no.such_function')).toMatch('is not available');
    expect(await call('match.pillar', 'colour:red')).toBe(true);
    fleet.replace('pillar/site.sls', 'colour: blue');
    await fleet.run('salt-call', '-c', fleet.path('a/etc'), 'saltutil.refresh_pillar');
    expect(await call('match.pillar', 'colour:blue')).toBe(true);
    for (const _ of [1, 2])
      expect(Object.values(await call('state.single', 'test.nop', 'a'))).toMatchObject([{ result: true }]);
    expect(await pidOfJob()).toBe(pid);
    expect(await call('saltutil.running')).toEqual([]);
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  test('ends with a job that does more than look', async ({ expect, onTestFinished }) => {
    const { fleet, call, pidOfJob } = await startSite(onTestFinished);
    for (const words of [
      ['file.touch', fleet.path('touched')],
      ['cmd.run_bg', 'sleep 60'],
      ['environ.setval', 'COLOUR', 'red'],
      ['slsutil.renderer', null, "{{ salt['cmd.run']('true') }}"],
      ['slsutil.renderer', null, '#!py\ndef run():\n    return {}'],
      ['state.single', 'file.directory', fleet.path('folder')],
      ['state.high', { nothing: { test: ['nop', { unless: 'true' }] } }],
    ]) {
      const pid = await pidOfJob();
      expect((await fleet.job('a', ...words)).a, words[0]).toMatchObject({ outcome: 'returned' });
      expect(isAlive(pid), words[0]).toBe(false);
    }
    expect(await call('environ.get', 'COLOUR')).toBe('');
  });

  test('ends once custom code has run in it, but not because there is some', async ({ expect, onTestFinished }) => {
    const { call, pidOfJob } = await startSite(onTestFinished, { 'salt/_modules/counter.mjs': CUSTOM });
    await call('saltutil.sync_modules');
    expect(await pidOfJob()).toBe(await pidOfJob());
    expect([await call('counter.next'), await call('counter.next')]).toEqual([1, 1]);
  });

  test("is replaced when the daemon's environment changes, when a job is signalled, and when it has died", async (context) => {
    const { expect, onTestFinished } = context;
    const { fleet, call, pidOfJob } = await startSite(onTestFinished);
    const local = (...words) => fleet.run('salt-call', '-c', fleet.path('a/etc'), ...words);
    const jid = '20250101120000123456';
    for (const disturb of [
      () => local('environ.setenv', '{COLOUR: red}', 'update_minion=True'),
      () => local('saltutil.kill_job', jid),
      () => local('saltutil.signal_job', jid, 'HUP'),
      (pid) => {
        signalProcess(pid, 'SIGKILL');
        return expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
      },
    ]) {
      const pid = await pidOfJob();
      await disturb(pid);
      expect(await pidOfJob()).not.toBeOneOf([pid, Number.NaN]);
    }
    expect(await call('environ.get', 'COLOUR')).toBe('red');
  });

  test('lets a later command be killed without what an earlier one left running', async ({
    expect,
    onTestFinished,
  }) => {
    const { fleet, call } = await startSite(onTestFinished);
    const supervisor = () => call('cmd.run', 'echo $PPID');
    await until(
      'two commands share a supervisor',
      async () => new Set([await supervisor(), await supervisor()]).size === 1,
    );
    const service = Number(await call('cmd.run', 'sleep 600 >/dev/null 2>&1 & echo $!'));
    await supervisor();
    const job = await heldJob(fleet, expect);
    await call('saltutil.kill_job', job.jid);
    await expectReturnedOnce(fleet, expect, job, 'interrupted');
    expect(isAlive(service)).toBe(true);
  });

  test('is named after its job, which outlives the daemon and can be killed', async ({ expect, onTestFinished }) => {
    const { fleet, call, pidOfJob } = await startSite(onTestFinished);
    const startSleeping = async (file) => {
      const pid = await pidOfJob();
      const jid = await fleet.publish(
        'a',
        'cmd.exec_code',
        'sh',
        `until [ -e ${file} ]; do sleep 0.05; done; echo done`,
      );
      await expect.poll(() => readFileSync(`/proc/${pid}/cmdline`, 'latin1')).toMatch(`muster-job ${jid}`);
      return { pid, jid, outcome: async () => (await fleet.runner('jobs.outcomes', jid)).a };
    };
    const killed = await startSleeping(fleet.path('never'));
    expect(await call('saltutil.kill_job', killed.jid)).toMatch(`at pid ${killed.pid}`);
    await expect.poll(killed.outcome).toBe('interrupted');

    const adopted = await startSleeping(fleet.path('go'));
    await fleet.minions.a.stop('SIGKILL');
    await fleet.startMinion('a');
    fleet.write('go', '');
    await expect.poll(() => fleet.runner('jobs.lookup_jid', adopted.jid)).toEqual({ a: 'done' });
  });
});
