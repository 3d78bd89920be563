import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { IMPATIENT } from './support/held-job.ts';
import { sceneIn } from './support/rollout.ts';
import { signalProcess } from './support/signals.ts';

const ended = (fleet, jid) => fleet.client.rolloutStatus(jid, { untilEnd: true });

describe.concurrent('a rollout', () => {
  test('goes on after each kill of the master', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a', 'b', 'c'] }, onTestFinished);
    const scene = sceneIn(fleet);
    const salt = fleet.run('salt', '-b1', '--gate', scene.gateLine, '*', ...scene.words);
    await expect.poll(scene.started).toBe('a');
    const [{ jid }] = await fleet.runner('batch.list_active');
    await fleet.master.stop('SIGKILL');
    scene.set('go', 'a');
    await expect.poll(scene.log).toBe('+a -a');
    await fleet.startMaster();
    await expect.poll(scene.started).toBe('a b');
    await fleet.client.steerRollout(jid, 'pause');
    await fleet.master.stop('SIGKILL');
    scene.set('go');
    await fleet.startMaster();
    await expect.poll(() => fleet.client.rolloutStatus(jid)).toMatchObject({ state: 'paused', changed: ['a', 'b'] });
    await fleet.client.steerRollout(jid, 'resume');
    const { code, stdout } = await salt;
    expect([code, stdout.match(/(?<=Executing run on ).*/g)]).toEqual([0, ["['a']", "['b']", "['c']"]]);
    expect([scene.log(), scene.gated()]).toEqual(['+a -a +b -b +c -c', ['a', 'b', 'c']]);
  });

  test('keeps its job until its last gate, and is then forgotten with it', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet(
      { master: { keep_jobs_seconds: 0.1, loop_interval: 0.1 }, minions: ['a'] },
      onTestFinished,
    );
    const {
      calls: [gate],
      set,
      started,
    } = sceneIn(fleet);
    const { jid } = await fleet.client.startRollout({ tgt: 'a', calls: [{ fun: 'test.ping' }], gate });
    await expect.poll(started).toBe('a');
    const later = await fleet.publish('a', 'test.ping');
    await expect.poll(() => fleet.runner('jobs.outcomes', later)).toMatch('There is no job');
    set('go');
    expect(await ended(fleet, jid)).toMatchObject({ state: 'complete' });
    await expect.poll(() => fleet.runner('batch.status', jid)).toBe(null);
  });

  test('does not run again from a backup', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a', 'b'] }, onTestFinished);
    const scene = sceneIn(fleet);
    const { jid } = await fleet.client.startRollout({ tgt: '*', calls: scene.calls, size: 1 });
    await expect.poll(scene.started).toBe('a');
    await fleet.run('muster', 'backup', fleet.path('backup'));
    scene.set('go');
    await ended(fleet, jid);
    await fleet.master.stop();
    expect((await fleet.run('muster', 'restore', fleet.path('backup'))).code).toBe(0);
    await fleet.startMaster();
    expect(await ended(fleet, jid)).toMatchObject({ changed: ['a', 'b'], spared: [] });
    expect([(await fleet.runner('jobs.outcomes', jid)).b, scene.log()]).toEqual(['lost', '+a -a +b -b']);
  });

  test('waits for a minion that is to restart, and gates it only then', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: IMPATIENT, minions: ['a', 'b', 'c'] }, onTestFinished);
    const scene = sceneIn(fleet);
    const salt = fleet.run('salt', '-b1', '--expect-restart', '--gate', scene.gateLine, '[ab]', ...scene.words);
    // The first returns before it goes down.
    scene.set('go', 'a');
    await expect.poll(() => fleet.runner('batch.list_active')).toHaveLength(1);
    const [{ jid }] = await fleet.runner('batch.list_active');
    await expect.poll(() => fleet.runner('jobs.outcomes', jid)).toEqual({ a: 'returned', b: 'waiting' });
    await fleet.minions.a.stop();
    expect([scene.log(), scene.gated()]).toEqual(['+a -a', []]);
    await fleet.startMinion('a');
    // The second goes down with its job.
    await expect
      .poll(async () => (await fleet.runner('jobs.active'))[jid].Running)
      .toEqual([{ b: expect.any(Number) }]);
    const pid = (await fleet.runner('jobs.active'))[jid].Running[0].b;
    await fleet.minions.b.stop('SIGKILL');
    signalProcess(pid, 'SIGKILL');
    await fleet.startMinion('b');
    expect([(await salt).code, scene.gated()]).toEqual([0, ['a', 'b']]);

    const calls = [{ fun: 'test.ping' }];
    const idle = await fleet.client.startRollout({
      tgt: '*',
      calls,
      size: 1,
      expectRestart: true,
      restartTimeout: 0.1,
    });
    expect(await ended(fleet, idle.jid)).toMatchObject({
      halted_reason: 'restart',
      halted_detail: 'a was expected to restart, and did not within 0.1 s',
      spared: ['b', 'c'],
    });
  });

  test('goes on without a lost minion only if it is a plain batch', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: IMPATIENT, minions: ['a', 'b', 'c'] }, onTestFinished);
    const [plain, gated] = [sceneIn(fleet), sceneIn(fleet)];
    const start = async ({ calls }, options) =>
      (await fleet.client.startRollout({ tgt: '*', calls, size: 1, ...options })).jid;
    const jids = [await start(plain), await start(gated, { gate: gated.gate, gateTimeout: 0.1 })];
    await expect.poll(() => [plain.started(), gated.started()]).toEqual(['a', 'a']);
    await fleet.minions.b.stop();
    await fleet.minions.a.stop('SIGKILL');
    plain.set('go', 'c');
    expect(await Promise.all(jids.map((jid) => ended(fleet, jid)))).toMatchObject([
      { state: 'complete', changed: ['a', 'c'], failed: 1, skipped: new Map([['b', 'not_connected']]) },
      { halted_reason: 'lost', changed: ['a'], spared: ['b', 'c'] },
    ]);
  });
});

test('a plan leaves out a minion that returns after it was shown, and expires', async ({ expect, onTestFinished }) => {
  const fleet = await startFleet({ master: IMPATIENT, minions: ['a', 'b'] }, onTestFinished);
  const scene = sceneIn(fleet);
  fleet.write('salt/slow.sls', `step: {test.succeed_with_changes: [onlyif: '${scene.words[1]}']}`);
  scene.set('go', 'a');
  const planning = fleet.run('salt', '*', 'state.apply', 'slow', '--plan');
  await expect.poll(scene.started).toBe('a b');
  await fleet.minions.b.stop('SIGKILL');
  const [plan] = /\d{20}(?=\n$)/.exec((await planning).stdout);
  scene.set('go');
  await fleet.startMinion('b');
  await expect.poll(() => fleet.runner('jobs.outcomes', plan)).toEqual({ a: 'returned', b: 'failed' });
  expect((await fleet.client.applyPlan(plan)).minions).toEqual(['a']);

  await fleet.master.stop();
  await fleet.configure({ plan_ttl: 0.001 });
  await fleet.startMaster();
  expect(await fleet.run('salt', '--apply-plan', plan)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has expired'),
  });
});
