import { existsSync, rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { canBePlanned } from '../../packages/api/src/dry-run.ts';
import { ADMIN, startApiFleet } from '../support/api.ts';
import { until } from '../support/fleet.ts';
import { sceneIn } from '../support/rollout.ts';

const users = {
  admin: ADMIN,
  web: [{ 'web*': ['cmd.run', 'test.*', 'state.*'] }],
  watcher: [{ web1: ['cmd.run', 'test.*'] }],
  killer: [{ 'web*': ['cmd.run'] }, { web1: ['saltutil.kill_job'] }],
  planner: [{ '*': [{ 'state.apply': { args: ['note'], kwargs: { test: 'True' } } }] }],
  orchestrator: [{ '@runner': [{ 'state.orchestrate': { args: ['orch'], others: true } }, 'test.sleep'] }],
};
const files = {
  'salt/top.sls': "base: {'*': [note]}",
  'salt/note.sls': '{{ opts.root_dir }}/note: {file.managed: [contents: hello]}',
  'salt/private.sls': '{{ opts.root_dir }}/private: {file.managed: [contents: swordfish, mode: 600]}',
  'salt/orch.sls': 'stage: {test.succeed_with_changes: []}',
};
const master = { disable_runners: ['manage.down'] };
const fleet = await startApiFleet({ users, files, master, minions: ['web1', 'Web2', 'web3', 'db1'] }, afterAll);
const tokens = {};
for (const name of Object.keys(users)) tokens[name] = await fleet.login(name);

const ask = (user, path, body = undefined, headers = {}) => fleet.request(path, { token: tokens[user], body, headers });
const get = async (user, path) => (await ask(user, path)).body;
const start = async (user, job) => (await ask(user, '/muster/jobs', { tgt: 'web1', ...job })).body.jid;
const outcomesOf = (jid) => fleet.runner('jobs.outcomes', jid);
const pageOf = async (user, jid) => {
  for await (const _ of fleet.client.follow(jid));
  return get(user, `/muster/jobs/${jid}`);
};
const run = async (user, job) => (await pageOf(user, await start(user, job))).job;
const listed = async (user, query) => (await get(user, `/muster/jobs?${new URLSearchParams(query)}`)).jobs;
const sleeper = { fun: 'cmd.run', args: "'sleep 100'" };
const runsOn = (jid, ...ids) =>
  until('the job runs', async () => {
    const { outcomes } = await get('admin', `/muster/jobs/${jid}`);
    return ids.every((id) => outcomes.some((each) => each.id === id && each.outcome === 'running'));
  });

describe('dry runs', () => {
  test.each([
    ['state.apply', 'note test=true', 'dry_run', 'state.apply', 'note'],
    ['state.test', 'note queue=yes', 'dry_run', 'state.apply', 'note queue=yes'],
    ['state.highstate', 'True', 'dry_run', 'state.highstate', ''],
    ['state.sls', 'note yes other', 'dry_run', 'state.sls', 'note exclude=other'],
    ['state.apply', 'note mock=1', 'mock', 'state.apply', 'note'],
  ])('%s %s is marked, and has a real form', async (fun, args, mark, realFun, realArgs) => {
    const job = await run('web', { fun, args });
    expect(job).toMatchObject({ [mark]: true, rerun: { fun, args } });
    expect(job.for_real).toEqual({ ...job.rerun, fun: realFun, args: realArgs });
    expect(existsSync(fleet.path('web1/note'))).toBe(false);
  });

  test('a job is not marked if any of it is real', async () => {
    const several = async (arg, fun = ['state.sls', 'state.apply']) => {
      const command = { client: 'local_async', tgt: 'db1', fun, arg };
      return (await pageOf('admin', (await ask('admin', '/', command)).body.return[0].jid)).job.dry_run;
    };
    expect(
      await several([
        ['note', true],
        ['note', 'test=True'],
      ]),
    ).toBe(true);
    expect(await several([['note', true], ['true']], ['state.sls', 'cmd.run'])).toBeUndefined();
    expect(await several([['note', true], ['note']])).toBeUndefined();
    for (const job of [
      { fun: 'state.apply', args: 'note test=False' },
      { fun: 'test.arg', args: 'test=True' },
    ]) {
      const { dry_run, for_real } = await run('admin', { tgt: 'db1', ...job });
      expect([dry_run, for_real]).toEqual([undefined, undefined]);
    }
  });
});

describe('the list of jobs', async () => {
  const failing = { fun: 'cmd.run', args: `'[ {{ grains.id }} != db1 ] # Needle' template=jinja` };
  const wide = (await run('admin', { tgt: 'web1,Web2,db1,ghost', tgt_type: 'list', ...failing })).jid;
  const secret = (await run('admin', { fun: 'test.arg', args: 'needle password=hunter2hunter2' })).jid;

  test.each([
    ['admin', { find: 'NEEDLE' }, [secret, wide]],
    ['admin', { find: 'needle cmd.r ADMIN ghost' }, [wide]],
    ['admin', { find: wide.slice(4) }, [wide]],
    ['admin', { find: 'hunter2' }, []],
    ['admin', { find: 'needle', outcome: 'lost,failed' }, [wide]],
    ['admin', { find: 'needle', outcome: 'failed', minions: 'web*' }, []],
    ['admin', { find: 'needle', outcome: 'no_key', minion: 'ghost' }, [wide]],
    ['admin', { find: 'needle', kind: 'plan,rollout' }, []],
    ['watcher', { find: 'needle' }, [secret, wide]],
    ['watcher', { find: 'ghost' }, []],
    ['watcher', { find: 'needle', outcome: 'failed,no_key' }, []],
    ['watcher', { minions: 'db*' }, []],
    ['watcher', { minion: 'db1' }, []],
  ])('%s searches for %j', async (user, query, jids) => {
    expect((await listed(user, query)).map(({ jid }) => jid)).toEqual(jids);
  });

  test('counts cover the minions that the glob selects, in any case', async () => {
    const countsFor = async (user, minions) => (await listed(user, { find: 'needle cmd', minions }))[0].counts;
    expect(await countsFor('admin', '*')).toEqual({ returned: 2, failed: 1, no_key: 1 });
    expect(await countsFor('admin', 'WEB*')).toEqual({ returned: 2 });
    expect(await countsFor('watcher', 'WEB*')).toEqual({ returned: 1 });
  });

  test('pages miss no job, however far apart the matches are', async () => {
    await Promise.all(Array.from({ length: 110 }, () => fleet.runner('test.arg')));
    const { jid: newest } = await run('admin', { fun: 'test.arg', args: 'needle' });
    const jids = [];
    for (let page = { next: '' }; page.next !== undefined; jids.push(...page.jobs.map(({ jid }) => jid)))
      page = await get('watcher', `/muster/jobs?find=needle&limit=1${page.next && `&before=${page.next}`}`);
    expect(jids).toEqual([newest, secret, wide]);
  });

  test.each(['outcome=broken', 'kind=job'])('%s is refused', async (query) => {
    expect(await get('admin', `/muster/jobs?${query}`)).toMatchObject({ status: 400, code: 'INVALID_VALUE' });
  });
});

describe('the last highstate', () => {
  const last = (user = 'web', id = 'web3') => get(user, `/muster/minions/${id}/highstate`);
  const apply = async (job) => (await run('web', { tgt: 'web3', fun: 'state.apply', ...job })).jid;

  test('is the newest real one, whatever has only pretended or was turned away since', async () => {
    expect(await last()).toEqual({ allowed: true, highstate: null });
    const plan = await apply({ plan: true });
    const jid = await apply({});
    await pageOf('web', (await ask('web', `/muster/plans/${plan}/apply`, {})).body.jid);
    for (const args of ['note', 'mock=True', 'test=True']) await apply({ args });
    await apply({ fun: 'state.highstate', args: 'True' });
    const scene = sceneIn(fleet);
    const busy = await start('web', {
      tgt: 'web3',
      fun: 'state.single',
      args: `cmd.run 'touch ${scene.at('began')}; until [ -e ${scene.at('go')} ]; do sleep 0.02; done'`,
    });
    await until('the state runs', () => existsSync(scene.at('began')));
    await apply({});
    scene.set('go');
    await pageOf('web', busy);
    for (const grain of ['test', 'minion_blackout']) {
      await fleet.job('web3', 'grains.setval', 'minion_blackout_whitelist', ['grains.delkey']);
      await fleet.job('web3', 'grains.setval', grain, true);
      await apply({});
      await apply({});
      expect((await last()).highstate.jid).toBe(jid);
      await fleet.job('web3', 'grains.delkey', grain);
    }
    const { highstate } = await last();
    expect(highstate).toMatchObject({ jid, outcome: 'returned', result: { retcode: 0 } });
    expect(Object.values(highstate.result.return)).toMatchObject([{ result: true, changes: { diff: 'New file' } }]);
  });

  test('may be a part of a job, come from salt-call, or have failed to render', async () => {
    const command = { client: 'local', tgt: 'web3', fun: ['state.highstate', 'state.test', 'no.such'] };
    await ask('admin', '/', command);
    const { highstate } = await last('admin');
    expect(highstate).toMatchObject({ outcome: 'returned', result: { retcode: 0 } });
    expect(Object.keys(highstate.result.return)).toEqual([expect.stringMatching(/^file_\|-/)]);
    // `web` may not see that job, since it may not run all of its functions.
    expect((await last()).highstate.jid < highstate.jid).toBe(true);
    fleet.write('salt/top.sls', "base: {'*': [absent]}");
    await fleet.run('salt-call', '-c', fleet.path('web3/etc'), 'state.apply');
    fleet.write('salt/top.sls', files['salt/top.sls']);
    const errors = [expect.stringContaining('absent')];
    expect((await last()).highstate).toMatchObject({ outcome: 'failed', result: { return: errors } });
  });

  test('shows its secrets only to its starter', async () => {
    fleet.write('salt/top.sls', "base: {'*': [private]}");
    fleet.write('web3/private', 'old\n');
    await apply({});
    fleet.write('salt/top.sls', files['salt/top.sls']);
    expect(JSON.stringify(await last('web'))).toContain('swordfish');
    expect(Object.values((await last('admin')).highstate.result.return)).toMatchObject([
      { changes: { diff: '**********' } },
    ]);
  });

  test('is not said to be missing to a user who may not see it', async () => {
    expect(await last('killer')).toEqual({ allowed: false, highstate: null });
    expect(await last('web', 'db1')).toMatchObject({ status: 404 });
  });
});

describe('live output', () => {
  /** The tags of a job's events that the user's stream has had by now. */
  async function tagsFor(user, since, jid) {
    const { jid: mark } = await run('admin', { fun: 'test.ping' });
    const response = await fetch(`${fleet.url}/events?since=${since}&token=${tokens[user]}`);
    let text = '';
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (text.includes(`${mark}/ret`)) break;
    }
    return [...new Set(text.match(new RegExp(`(?<=^tag: .*${jid}/)(output|prog)/.*`, 'gm')))].sort();
  }

  test('comes with follow, for the minions in reach', async () => {
    const since = await fleet.client.eventCursor();
    const both = { tgt: 'web1,db1', tgt_type: 'list', follow: true };
    const command = await run('admin', { ...both, fun: 'cmd.run', args: "'echo hello'" });
    const states = await run('admin', { ...both, fun: 'state.single', args: 'test.nop x' });
    expect(await tagsFor('admin', since, command.jid)).toEqual(['output/db1', 'output/web1']);
    expect(await tagsFor('web', since, command.jid)).toEqual(['output/web1']);
    expect(await tagsFor('web', since, states.jid)).toEqual(['prog/web1/0']);
  });

  test('can be asked for later by whoever sees the job, which does not fill the list', async () => {
    const jid = await start('admin', { tgt: '*1', fun: 'cmd.run', args: "'echo early; sleep 100'" });
    await runsOn(jid, 'web1', 'db1');
    const follow = (minions) => ask('watcher', `/muster/jobs/${jid}/follow`, { minions });
    expect((await follow(['web1', 'db1', 'web3'])).body).toEqual({ following: ['web1'] });
    await expect.poll(() => fleet.tagged(`muster/job/${jid}/output/web1`)).toMatchObject([{ text: 'early\n' }]);
    expect((await follow(Array(51).fill('web1'))).status).toBe(400);
    expect((await listed('admin', { limit: 1 }))[0].jid).toBe(jid);
    expect(await listed('admin', { fun: 'saltutil.*', limit: 1 })).toMatchObject([{ about: jid, user: 'watcher' }]);
    await ask('admin', `/muster/jobs/${jid}/stop`, {});
  });
});

describe('stopping', () => {
  const stop = async (user, jid) => (await ask(user, `/muster/jobs/${jid}/stop`, {})).body;
  const jobFor = async (user, jid) => (await get(user, `/muster/jobs/${jid}`)).job;

  test('is for the starter, and for others where they may kill jobs', async () => {
    const jid = await start('web', { tgt: 'web*', ...sleeper });
    await runsOn(jid, 'web1', 'web3');
    const mayStop = (user) => jobFor(user, jid).then(({ can_stop }) => can_stop);
    expect(await Promise.all(['web', 'killer', 'watcher'].map(mayStop))).toEqual([true, true, undefined]);
    expect([(await stop('watcher', jid)).status, (await stop('planner', jid)).status]).toEqual([401, 404]);
    expect(await stop('killer', jid)).toEqual({
      stopped: ['web1'],
      not_stopped: { web3: 'killer may not run saltutil.kill_job on it.' },
    });
    expect(await stop('web', jid)).toEqual({ stopped: ['web3'], not_stopped: {} });
    expect(await outcomesOf(jid)).toEqual({ web1: 'interrupted', web3: 'interrupted' });
    expect((await get('admin', `/muster/audit?jid=${jid}&action=stop`)).entries).toMatchObject([
      { user: 'web', minions: ['web3'] },
      { user: 'killer', minions: ['web1'] },
    ]);
  });

  test('halts a rollout and kills what is in flight', async () => {
    const jid = await start('web', { tgt: 'web*', batch: '1', ...sleeper });
    await runsOn(jid, 'web1');
    expect(await jobFor('web', jid)).toMatchObject({ rollout_state: 'running', can_steer: true, can_stop: true });
    const { can_steer, can_stop } = await jobFor('killer', jid);
    expect([can_steer, can_stop, (await stop('killer', jid)).status]).toEqual([undefined, undefined, 401]);
    expect(await stop('web', jid)).toEqual({ stopped: ['web1', 'web3'], not_stopped: {} });
    expect(await listed('web', { kind: 'rollout', limit: 1 })).toMatchObject([
      { jid, rollout_state: 'halted', counts: { interrupted: 1, not_started: 1 } },
    ]);
  });

  test('withdraws a held job, and does not claim to have reached a minion that is away', async () => {
    const running = await start('admin', {
      tgt: 'Web2',
      fun: 'cmd.run',
      args: `'touch ${fleet.path('begun')}; sleep 100'`,
    });
    // A job counts as running just before its process is given the command, and only from then on outlives the daemon.
    await until('the command has begun', () => existsSync(fleet.path('begun')));
    await runsOn(running, 'Web2');
    await fleet.minions.Web2.stop('SIGKILL');
    await until('it is lost', async () => (await get('admin', '/presence')).lost.length > 0);
    const arg = [`touch ${fleet.path('ran')}`];
    const command = { client: 'local_async', tgt: 'Web2', fun: 'cmd.run', arg, deliver_within: 600 };
    const [{ jid: held }] = (await ask('admin', '/', command)).body.return;
    expect(await stop('admin', held)).toEqual({ stopped: ['Web2'], not_stopped: {} });
    expect(await stop('admin', running)).toEqual({
      stopped: [],
      not_stopped: { Web2: expect.stringContaining('may still be running') },
    });
    await fleet.startMinion('Web2');
    await expect.poll(async () => (await get('admin', '/presence')).lost).toEqual([]);
    await expect.poll(() => outcomesOf(running)).toEqual({ Web2: 'running' });
    expect((await stop('admin', running)).stopped).toEqual(['Web2']);
    expect([await outcomesOf(held), existsSync(fleet.path('ran'))]).toEqual([{ Web2: 'not_delivered' }, false]);
  });
});

test('the tries of a gate name their rollout', async () => {
  const jid = await start('web', { fun: 'test.ping', gate: 'test.true' });
  await get('web', `/muster/rollouts/${jid}?wait=true`);
  expect(await listed('web', { limit: 2 })).toMatchObject([{ gate_of: jid }, { jid, rollout_state: 'complete' }]);
});

describe('runners', () => {
  const startRunner = (body, headers) => ask('orchestrator', '/muster/runners', body, headers);

  test('an orchestration is started once, and can be run again for real', async () => {
    const call = { fun: 'state.orchestrate', args: 'orch' };
    const first = await startRunner({ ...call, test: true }, { 'Idempotency-Key': 'orch-1' });
    const second = await startRunner({ ...call, test: true }, { 'Idempotency-Key': 'orch-1' });
    expect([first.status, second.body]).toEqual([202, first.body]);
    const { job, outcomes } = await pageOf('orchestrator', first.body.jid);
    expect(job).toMatchObject({ dry_run: true, rerun: { runner: true, args: 'orch test=True' } });
    expect(job.for_real).toEqual({ runner: true, ...call });
    expect(outcomes).toMatchObject([{ outcome: 'returned', result: { return: { return: { retcode: 0 } } } }]);
  });

  test('one that runs has a page, and says that it cannot be stopped', async () => {
    const { jid } = (await startRunner({ fun: 'test.sleep', args: '100' })).body;
    const { job, outcomes } = await get('orchestrator', `/muster/jobs/${jid}`);
    expect([job.can_stop, outcomes[0].outcome]).toEqual([undefined, 'running']);
    expect((await ask('orchestrator', `/muster/jobs/${jid}/stop`, {})).body).toMatchObject({ code: 'NOT_SUPPORTED' });
  });

  test.each([
    ['orchestrator', { fun: 'state.orchestrate', args: 'other' }, 'NOT_ALLOWED'],
    ['admin', { fun: 'state.event' }, 'NOT_SUPPORTED'],
    ['admin', { fun: 'manage.down' }, 'UNKNOWN_FUNCTION'],
    ['admin', { fun: 'manage.up', test: true }, 'INVALID_VALUE'],
  ])('%s is refused %j', async (user, body, code) => {
    expect((await ask(user, '/muster/runners', body)).body.code).toBe(code);
  });

  test('the manual has those that can be started', async () => {
    const manual = await get('admin', '/muster/runners');
    expect(manual['state.orchestrate']).toContain('salt-run state.orchestrate');
    expect(Object.keys(manual).filter((name) => /^manage.down|^state.event|^jobs.follow/.test(name))).toEqual([]);
  });
});

test('a plan says where it would be applied, and whether this user may', async () => {
  rmSync(fleet.path('web1/note'), { force: true });
  const { jid, dry_run } = await run('planner', { tgt: '*1', fun: 'state.apply', args: 'note', plan: true });
  const plan = (user, id = jid) => get(user, `/muster/plans/${id}`);
  const refusals = () => get('admin', '/muster/audit?kind=refusal&limit=1');
  const before = await refusals();
  expect(await plan('admin')).toEqual({ minions: ['db1', 'web1'], expires: expect.any(String), may_apply: true });
  expect(await plan('planner')).toMatchObject({ minions: ['db1', 'web1'], may_apply: false });
  expect(await plan('web')).toMatchObject({ minions: ['web1'], may_apply: false });
  expect([dry_run, (await plan('watcher')).code, await refusals()]).toEqual([true, 'NO_SUCH_JOB', before]);
  const failed = await run('web', { fun: 'state.apply', args: 'absent', plan: true });
  expect((await plan('web', failed.jid)).return).toContain('succeeded on none');
  expect((await listed('admin', { kind: 'plan', limit: 2 })).map((job) => job.jid)).toEqual([failed.jid, jid]);
});

test('a form offers a plan for the functions that the master takes for one', async () => {
  const refusal = await ask('admin', '/muster/jobs', { tgt: 'web1', fun: 'test.ping', plan: true });
  const functions = Object.keys(await get('admin', '/muster/functions'));
  expect(functions.filter(canBePlanned).sort()).toEqual(refusal.body.return.match(/state\.\w+/g).sort());
});

test.each([
  [
    'admin',
    'may_list_keys may_read_audit may_invite may_list_invitations may_run_runners sees_all_jobs sees_all_drift sees_some_drift',
  ],
  ['web', 'sees_some_drift'],
  ['watcher', ''],
  ['orchestrator', 'may_run_runners'],
])('the session of %s has: %s', async (user, abilities) => {
  const session = Object.entries(await get(user, '/muster/session'));
  expect(session.flatMap(([name, value]) => (value === true ? [name] : [])).join(' ')).toBe(abilities);
});

test('a target may list 5,000 long ids', async () => {
  const tgt = [...Array.from({ length: 4999 }, (_, index) => String(index).padStart(40, 'm')), 'db1'];
  for (const [path, more] of [['target'], ['jobs', { fun: 'test.ping' }], ['drift/checks']]) {
    const { body } = await ask('admin', `/muster/${path}`, { tgt, tgt_type: 'list', ...more });
    expect([body.minions, body.missing.length]).toEqual([['db1'], 4999]);
  }
});

test("a job's counts and first failures cover only the minions in reach, and hide the starter's secrets", async () => {
  const args = `'echo $PASSWORD; false' env='{PASSWORD: swordfish}'`;
  const { jid, counts } = await run('admin', { tgt: 'web1,web3,nobody', tgt_type: 'list', fun: 'cmd.run', args });
  const failures = async (user) =>
    (await get(user, `/muster/jobs/${jid}/failures`)).outcomes.map(({ id, result }) => `${id} ${result.return}`);
  expect([counts, await failures('admin')]).toEqual([{ failed: 2, no_key: 1 }, ['web1 swordfish', 'web3 swordfish']]);
  expect((await pageOf('watcher', jid)).job.counts).toEqual({ failed: 1 });
  expect(await failures('watcher')).toEqual(['web1 **********']);
  expect((await ask('planner', `/muster/jobs/${jid}/failures`)).status).toBe(404);
});
