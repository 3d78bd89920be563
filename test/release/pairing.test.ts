import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { heldJob } from '../support/held-job.ts';
import { isAlive } from '../support/signals.ts';
import { type MixedFleet, onlyReturn, startMixed } from './support.ts';

const files = {
  'pillar/top.sls': 'base: {a: [site]}',
  'pillar/site.sls': 'greeting: hello {{ grains.id }}',
  'salt/motd.jinja': '{{ pillar.greeting }}\n',
};

describe.for([
  { minion: 'released', master: 'new' },
  { minion: 'new', master: 'released' },
])('the $minion minion with the $master master', (builds) => {
  const closers = [];
  let fleet: MixedFleet;
  beforeAll(async () => {
    fleet = await startMixed(builds, (close) => closers.push(close), { master: { auto_accept: false }, files });
  });
  afterAll(() => Promise.all(closers.map((close) => close())));

  const salt = async (...args) => {
    const { code, stdout } = await fleet.run('salt', '--static', '--out=json', ...args);
    return code === 0 ? JSON.parse(stdout) : code;
  };
  const untilPresent = () => expect.poll(() => fleet.runner('manage.present')).toEqual(['a']);
  const restartMaster = async (signal) => {
    await fleet.master.stop(signal);
    await fleet.startMaster();
    await expect.poll(() => salt('a', 'test.ping')).toEqual({ a: true });
  };

  test('signs in once its key is accepted, and is present', async () => {
    fleet.launchMinion('a');
    const keys = async () => JSON.parse((await fleet.run('salt-key', '--out=json')).stdout);
    await expect.poll(keys).toMatchObject({ minions: [], minions_pre: ['a'] });
    await fleet.run('salt-key', '-y', '-a', 'a');
    await untilPresent();
    await expect.poll(() => fleet.tagged('salt/minion/a/start')).toHaveLength(1);
  });

  test.runIf(builds.minion === 'released')('is known to pass over returners, and still returns', async () => {
    const { stdout, stderr } = await fleet.run('salt', 'a', 'test.ping', '--return=rawfile_json');
    expect(stdout).toBe('a:\n    True\n');
    expect(stderr).toContain('a: the returner rawfile_json did not get the return: the minion has a release');
  });

  test('answers a ping and runs commands', async () => {
    expect(await salt('*', 'test.ping')).toEqual({ a: true });
    expect(await salt('*', 'cmd.run', 'echo größe')).toEqual({ a: 'größe' });
    expect((await fleet.job('a', 'cmd.run_all', 'echo out; echo err >&2; exit 3')).a).toMatchObject({
      return: { stdout: 'out', stderr: 'err', retcode: 3 },
    });
  });

  test('takes and returns a value of many frames', async () => {
    const text = 'größe '.repeat(200_000);
    expect((await fleet.job('a', 'test.echo', text)).a.return === text).toBe(true);
  });

  test('returns each of a burst of jobs', async () => {
    const words = Array.from({ length: 100 }, (_, n) => `word ${n}`);
    const returns = await Promise.all(words.map((word) => fleet.job('a', 'test.echo', word)));
    expect(returns.map(({ a }) => a.return)).toEqual(words);
  });

  test('gets its pillar, and applies a state with a file from the master', async () => {
    expect(await salt('a', 'pillar.items')).toEqual({ a: { greeting: 'hello a' } });
    const managed = [{ source: 'salt://motd.jinja' }, { template: 'jinja' }];
    fleet.write('salt/motd.sls', JSON.stringify({ [fleet.path('motd')]: { 'file.managed': managed } }));
    expect(Object.values((await salt('a', 'state.apply', 'motd')).a)).toMatchObject([{ result: true }]);
    expect(readFileSync(fleet.path('motd'), 'utf8')).toBe('hello a\n');
  });

  test('has the events and the returns of salt-call stored', async () => {
    await fleet.run('salt-call', '-c', fleet.path('a/etc'), 'event.send', 'test/called');
    await expect.poll(() => fleet.tagged('test/called')).toMatchObject([{ id: 'a' }]);
    await expect
      .poll(() => fleet.events.filter(({ data }) => data.fun === 'event.send' && data.return))
      .toHaveLength(1);
  });

  test('is targeted by grains that changed, also across restarts of the master', async () => {
    const withRole = (role) => salt('-G', `role:${role}`, 'test.ping');
    await salt('a', 'grains.setval', 'role', 'web');
    await expect.poll(() => withRole('web')).toEqual({ a: true });
    await restartMaster('SIGTERM');
    expect(await withRole('web')).toEqual({ a: true });

    await fleet.master.stop();
    await fleet.minions.a.stop();
    fleet.write('a/etc/grains', 'role: db');
    await fleet.startMaster();
    await fleet.startMinion('a');
    await expect.poll(() => withRole('db')).toEqual({ a: true });
    expect(await withRole('web')).toBe(2);
  });

  test('returns a job that spans a restart of the master', async () => {
    const job = await heldJob(fleet, expect, 'spanning');
    await restartMaster('SIGKILL');
    job.release();
    expect(await onlyReturn(fleet, expect, job)).toBe('done');
  });

  test('has a job killed', async () => {
    const job = await heldJob(fleet, expect, 'killed');
    await salt('a', 'saltutil.kill_job', job.jid);
    await onlyReturn(fleet, expect, job, 'interrupted');
    await expect.poll(() => isAlive(job.pid)).toBe(false);
  });

  test('is lost only when it is frozen or stopped', async () => {
    const losses = () => fleet.tagged('muster/presence/a/lost').length;
    expect(losses()).toBe(0);
    fleet.minions.a.signal('SIGSTOP');
    await expect.poll(losses).toBe(1);
    fleet.minions.a.signal('SIGCONT');
    await untilPresent();
    await fleet.minions.a.stop();
    await expect.poll(losses).toBe(2);
  });
});
