import { rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { sceneIn } from './support/rollout.ts';

const racks = { a: 'r1', b: 'r1', c: 'r2', d: 'r2' };
const minions = Object.fromEntries(Object.entries(racks).map(([id, rack]) => [id, { grains: { rack } }]));
const fleet = await startFleet({ minions: { ...minions, away: {} } }, afterAll);
await fleet.minions.away.stop();
const { client } = fleet;

const start = async (scene, options) =>
  (await client.startRollout({ tgt: '[a-d]', calls: scene.calls, ...options })).jid;
const ended = (jid) => client.rolloutStatus(jid, { untilEnd: true });
const eventsOf = (jid, what) => fleet.tagged(`salt/batch/${jid}/${what}`);

describe.concurrent('a rollout', () => {
  test('slides past a slow minion under one job id, and names those that are absent', async ({ expect }) => {
    const scene = sceneIn(fleet);
    const { stdout, stderr, code } = await fleet.run('salt', '-b', '50%', '--async', '*', ...scene.words);
    const [jid] = /(?<=^Executed batch command with job ID: )\d{20}/.exec(stdout);
    expect([code, stderr]).toEqual([1, expect.stringContaining('away: Minion did not return. [Not connected]')]);
    await expect.poll(scene.started).toBe('a b');
    expect(await fleet.runner('jobs.outcomes', jid)).toMatchObject({ c: 'waiting', d: 'waiting' });
    expect(await fleet.runner('batch.list_active')).toContainEqual(
      expect.objectContaining({ jid, total: 5, active: 2, pending: 2, batch_size: 2, halted_reason: null }),
    );
    scene.set('go', 'b', 'c', 'd');
    await expect.poll(scene.log).toMatch(/ -b \+c -c \+d -d$/);
    scene.set('go');
    await ended(jid);
    expect(await fleet.runner('batch.status', jid)).toMatchObject({
      state: 'complete',
      changed: ['a', 'b', 'c', 'd'],
      skipped: { away: 'not_connected' },
    });
    await expect.poll(() => eventsOf(jid, 'complete')).toMatchObject([{ completed: 4, failed: 0, skipped: 1 }]);
    expect(
      eventsOf(jid, 'progress')
        .map(({ started }) => started.join(''))
        .filter(Boolean),
    ).toEqual(['ab', 'c', 'd']);
  });

  test('is left by Ctrl-C, and followed again', async ({ expect }) => {
    const scene = sceneIn(fleet);
    const salt = fleet.launch('salt', ['-b', '1', '[ab]', ...scene.words]);
    await expect.poll(() => salt.stdout).toContain("Executing run on ['a']");
    const { code, stdout, stderr } = await salt.stop('SIGINT');
    const [, jid] = /salt-run batch\.stop (\d{20})/.exec(stderr);
    expect([code, stdout]).toEqual([130, expect.stringContaining('[Still waiting for its turn]')]);
    const following = fleet.run('salt-run', 'jobs.follow', jid);
    scene.set('go');
    expect(await following).toMatchObject({ code: 0, stdout: expect.stringMatching(/^a:\n\s*b:\n/) });
    expect(scene.log()).toBe('+a -a +b -b');
  });

  test('starts nobody while it is paused, nor after a stop', async ({ expect }) => {
    const scene = sceneIn(fleet);
    const jid = await start(scene, { size: 1 });
    await expect.poll(scene.started).toBe('a');
    expect([await fleet.runner('batch.pause', jid), await fleet.runner('batch.pause', jid)]).toEqual([true, false]);
    scene.set('go', 'a');
    await expect.poll(() => client.rolloutStatus(jid)).toMatchObject({ state: 'paused', changed: ['a'], active: 0 });
    expect(await client.steerRollout(jid, 'resume')).toBe(true);
    await expect.poll(scene.started).toBe('a b');
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toMatchObject({ b: 'running' });
    expect((await fleet.run('salt-run', 'batch.stop', jid, 'kill=True')).code).toBe(0);
    expect(await ended(jid)).toMatchObject({ halted_reason: 'stop', changed: ['a', 'b'], spared: ['c', 'd'] });
    expect(await fleet.run('salt-run', 'batch.resume', jid)).toMatchObject({ code: 1, stdout: 'False\n' });
    expect(scene.log()).toBe('+a -a +b');
    const trail = await fleet.client.runner({ fun: 'audit.list', kwarg: { jid } });
    expect(trail.result.return.map((entry) => entry.get('action') ?? entry.get('rollout').get('size'))).toEqual([
      '1',
      'pause',
      'resume',
      'stop',
    ]);
  });

  test('sends its canary alone, and keeps the slot until the gate passes', async ({ expect }) => {
    const scene = sceneIn(fleet);
    scene.set('sick', 'a');
    scene.set('go');
    const jid = await start(scene, { canary: 1, gate: scene.gate });
    await expect.poll(() => scene.gated().length).toBeGreaterThan(1);
    expect(scene.log()).toBe('+a -a');
    rmSync(scene.at('sick-a'));
    expect(await ended(jid)).toMatchObject({ state: 'complete', failed: 0, completed: 4 });
    expect([await client.rolloutTurns(jid, 0), [...new Set(scene.gated())].sort()]).toEqual([
      [['a'], ['b', 'c', 'd']],
      ['a', 'b', 'c', 'd'],
    ]);
  });

  test.for([
    ['canary', ['--canary', '1'], 'a', 'The canary a failed with the return code 1', 'a'],
    ['failhard', ['--failhard'], 'b', 'b failed with the return code 1', 'ab'],
    ['max_failures', ['--max-failures', '1'], 'ac', '2 failed, and max_failures allows 1', 'abc'],
    ['max_failures', ['--max-failures', '20%'], 'a', '1 failed, and max_failures allows 0', 'a'],
  ])('halts for %s with %j', async ([reason, options, failing, why, changed], { expect }) => {
    const scene = sceneIn(fleet);
    scene.set('fail', ...failing);
    scene.set('go');
    const { code, stderr } = await fleet.run('salt', '-b1', ...options, '[a-d]', ...scene.words);
    const spared = [...'abcd'].filter((id) => !changed.includes(id));
    expect([code, scene.started()]).toEqual([1, [...changed].join(' ')]);
    expect(stderr).toContain(why);
    expect(stderr).toContain(`Changed: ${[...changed].join(', ')}\nSpared: ${spared.join(', ')}\n`);
    const [jid] = /\d{20}/.exec(stderr);
    await expect.poll(() => eventsOf(jid, 'halted')).toMatchObject([{ reason, abandoned_pending: spared }]);
  });

  test.for([
    ['test.false', 'it returned: False'],
    ["cmd.run 'echo no; exit 3'", 'it returned with the code 3: no'],
    ['test.arg error=None', undefined],
    ["grains.get absent 'default={error: down}'", "it returned: {'error': 'down'}"],
    ["grains.get absent 'default={db: true, web: false}'", "'web': False"],
    ['no.such', 'not available'],
  ])('judges the gate %s', async ([gate, why], { expect }) => {
    const { code, stderr } = await fleet.run(
      'salt',
      '-b1',
      '--gate',
      gate,
      '--gate-timeout',
      why ? '3' : '60',
      '[ab]',
      'test.ping',
    );
    const halted = new RegExp(`halted: a did not pass the gate .*${why}.*\nChanged: a\nSpared: b\n`);
    expect([code, stderr]).toEqual(why ? [1, expect.stringMatching(halted)] : [0, '']);
  });

  test('neither gates a minion whose states did not compile, nor calls it changed', async ({ expect }) => {
    const scene = sceneIn(fleet);
    const jid = await start({ calls: [{ fun: 'state.apply', arg: ['absent'] }] }, { canary: 1, gate: scene.gate });
    expect(await ended(jid)).toMatchObject({ halted_reason: 'canary', changed: [], unchanged: ['a'], failed: 1 });
    expect(scene.gated()).toEqual([]);
  });

  test('never has two of one rack in flight', async ({ expect }) => {
    const scene = sceneIn(fleet);
    const jid = await start(scene, { onePer: 'rack' });
    await expect.poll(scene.started).toBe('a c');
    scene.set('go', 'c');
    await expect.poll(scene.started).toBe('a c d');
    scene.set('go');
    await ended(jid);
    expect(await client.rolloutTurns(jid, 0)).toEqual([['a', 'c'], ['d'], ['b']]);
  });
});

test.each([
  [['--one-per', 'rakc'], 1, 'None of the minions has the grain rakc'],
  [['--gate', 'true'], 64, 'a function and its arguments'],
  [['--gate', "cmd.run 'open"], 64, 'is not closed'],
  [['--gate-timeout', '5'], 64, '--gate-timeout needs --gate'],
  [['--canary', '0'], 64, 'a count such as 10'],
  [['--canary', '1', '--deliver-within', '1h'], 64, 'cannot be combined'],
])('%j starts nothing', async (options, code, message) => {
  expect(await fleet.run('salt', ...options, '*', 'test.ping')).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('the secrets of a gate and of its job are masked in the status, the events and the audit trail', async () => {
  fleet.write('written', 'from-the-job');
  const calls = [{ fun: 'test.arg', kwarg: { password: 'from-the-job' } }];
  const gate = {
    fun: 'cmd.run',
    arg: [`cat ${fleet.path('written')}; false`],
    kwarg: { env: { API_TOKEN: 'of-the-gate' } },
  };
  const { jid } = await client.startRollout({ tgt: 'a', calls, gate, gateTimeout: 2 });
  expect((await ended(jid)).halted_detail).toMatch(/it returned with the code 1: \*+$/);
  await fleet.catchUp();
  const seen = JSON.stringify([
    await fleet.runner('batch.status', jid),
    await fleet.runner('audit.list'),
    fleet.events,
  ]);
  expect(seen).toContain('API_TOKEN');
  expect(seen).not.toMatch(/from-the-job|of-the-gate/);
});
