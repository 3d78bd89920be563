import { existsSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { Fleet, startFleet, until } from './support/fleet.ts';

const marks = (fleet, name) =>
  existsSync(fleet.path(name)) ? readFileSync(fleet.path(name), 'utf8').split('\n').length - 1 : 0;
const marking = (fleet, name) => ({ function: 'cmd.run', args: [`echo >>${fleet.path(name)}`], seconds: 0.3 });
const scheduledReturns = (fleet, name) =>
  fleet.events.filter(({ tag, data }) => tag.includes('/ret/') && data.schedule === name);

describe.concurrent('the schedule', () => {
  test('runs while the master is away and across a crash of the minion, and each return arrives once', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({}, onTestFinished);
    await fleet.master.stop();
    fleet.launchMinion('a', { schedule: { mark: marking(fleet, 'marks') } });
    await until('two runs without a master', () => marks(fleet, 'marks') >= 2);
    await fleet.minions.a.stop('SIGKILL');
    const before = marks(fleet, 'marks');
    fleet.launchMinion('a');
    await until('runs after the crash', () => marks(fleet, 'marks') > before + 1);
    await fleet.startMaster();
    await until(
      'the job is disabled',
      async () => (await fleet.job('a', 'schedule.disable_job', 'mark')).a.outcome === 'returned',
    );
    await until('an empty journal', async () => (await fleet.job('a', 'saltutil.running')).a.return.length === 0);
    const succeeded = () => scheduledReturns(fleet, 'mark').filter(({ data }) => data.success);
    await until('every return', () => succeeded().length >= marks(fleet, 'marks'));
    await fleet.catchUp();
    expect(succeeded()).toHaveLength(marks(fleet, 'marks'));
    const status = (await fleet.job('a', 'schedule.list', { __kwarg__: true, return_yaml: false })).a.return.mark;
    expect(status).toMatchObject({ enabled: false, next_run: null, last_outcome: 'returned' });
    expect(await fleet.runner('jobs.lookup_jid', status.last_jid)).toEqual({ a: '' });
  });

  test('without a master, it takes changes made while no daemon ran, jobs from the pillar, and start-up states', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = new Fleet();
    onTestFinished(() => fleet.close());
    const trees = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
    fleet.write(
      'etc/minion',
      JSON.stringify({
        id: 'solo',
        root_dir: fleet.root,
        file_client: 'local',
        startup_states: 'sls',
        sls_list: ['start'],
        ...trees,
      }),
    );
    fleet.write('salt/start.sls', `echo >>${fleet.path('started')}: cmd.run`);
    fleet.write(
      'salt/job.sls',
      `saved: {schedule.present: [function: cmd.run, job_args: ['echo >>${fleet.path('saved')}'], seconds: 0.3]}`,
    );
    fleet.write('pillar/top.sls', "base: {'*': [p]}");
    fleet.write('pillar/p.sls', '');
    const call = async (...args) => JSON.parse((await fleet.run('salt-call', '--out=json', ...args)).stdout).local;
    expect(Object.values(await call('state.apply', 'job'))[0].changes).toEqual({ saved: 'added' });
    expect(Object.values(await call('state.apply', 'job'))[0].changes).toEqual({});
    await call('schedule.add', 'passing', 'function=test.ping', 'cron=0 0 1 1 *', 'timezone=UTC', 'persist=False');
    expect((await call('schedule.list', 'return_yaml=False')).passing.next_run).toMatch(/-01-01T00:00:00/);
    expect((await fleet.run('salt-call', 'schedule.add', 'bad', 'function=test.ping', 'secnds=5')).stderr).toContain(
      'Did you mean seconds?',
    );

    fleet.launch('salt-minion');
    await until('the saved job runs', () => marks(fleet, 'saved') > 0 && marks(fleet, 'started') > 0);
    fleet.write('pillar/p.sls', JSON.stringify({ schedule: { later: marking(fleet, 'later') } }));
    await Promise.all([call('saltutil.refresh_modules'), call('saltutil.refresh_pillar')]);
    const before = marks(fleet, 'saved');
    await until('both run after the refresh', () => marks(fleet, 'later') > 0 && marks(fleet, 'saved') > before);
    expect(Object.keys(await call('schedule.list', 'return_yaml=False')).sort()).toEqual(['later', 'saved']);
    expect(marks(fleet, 'started')).toBe(1);
  });

  test("the master runs its runners, and a minion its pillar's jobs", async ({ expect, onTestFinished }) => {
    const files = {
      'pillar/top.sls': "base: {'*': [p]}",
      'pillar/p.sls': 'schedule: {echo: {function: test.echo, args: [hi], seconds: 0.3, metadata: {team: ops}}}',
    };
    const fleet = await startFleet(
      {
        files,
        minions: ['a'],
        master: { schedule: { tick: { function: 'event.send', args: ['tick'], seconds: 0.3 } } },
      },
      onTestFinished,
    );
    await until(
      'two ticks and an echo',
      () => fleet.tagged('tick').length > 1 && scheduledReturns(fleet, 'echo').length > 0,
    );
    expect(scheduledReturns(fleet, 'echo')[0].data).toMatchObject({ return: 'hi', metadata: { team: 'ops' } });
    expect((await fleet.runner('schedule.list')).tick).toMatchObject({
      last_outcome: 'returned',
      next_run: expect.any(String),
    });
  });
});
