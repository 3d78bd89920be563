import { spawn, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { describe, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { signalChild } from './support/signals.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PYTHON = ['python3', '/usr/bin/python3'].find((python) => spawnSync(python, ['-c', 'import zmq']).status === 0);

function example(fleet, onFinished, command, ...args) {
  const child = spawn(command, args, { cwd: ROOT, env: { ...process.env, SALT_CONFIG_DIR: fleet.configDir } });
  const running = { child, text: '' };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (bytes) => {
      running.text += bytes;
    });
  }
  onFinished(() => void signalChild(child, 'SIGKILL'));
  return running;
}

describe.concurrent('events', () => {
  test('since= resumes across a restart of the master and misses nothing', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({}, onTestFinished);
    await fleet.client.fireEvent('shop/1', {});
    const first = await fleet.run('salt-run', 'state.event', 'shop/*', 'count=1', 'since=oldest', 'cursors=True');
    await fleet.client.fireEvent('shop/2', {});
    await fleet.master.stop('SIGKILL');
    await fleet.startMaster();
    await fleet.client.fireEvent('shop/3', {});
    const rest = await fleet.run(
      'salt-run',
      'state.event',
      'shop/*',
      'count=2',
      `since=${first.stdout.trim().split('\t')[2]}`,
    );
    expect(rest.stdout.match(/^\S+/gm)).toEqual(['shop/2', 'shop/3']);
  });

  test('a subscriber is told when what it missed has expired', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ master: { keep_events_seconds: 1, loop_interval: 1 } }, onTestFinished);
    const since = await fleet.client.eventCursor();
    await fleet.client.fireEvent('shop/1', {});
    const resume = () => fleet.run('salt-run', 'state.event', 'count=1', `since=${since}`);
    await expect.poll(resume).toMatchObject({ code: 1, stderr: expect.stringContaining('gap') });
  });

  test('a frozen subscriber holds nothing up, and then gets everything in order', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    await fleet.client.fireEvent('bulk/ready', {});
    const subscriber = fleet.launch('salt-run', ['state.event', 'bulk/*', 'count=2001', 'since=oldest']);
    await expect.poll(() => subscriber.stdout).toMatch('bulk/ready');
    subscriber.signal('SIGSTOP');
    const tags = Array.from({ length: 2000 }, (_, index) => `bulk/${index}`);
    await Promise.all(tags.map((tag) => fleet.client.fireEvent(tag, { padding: 'x'.repeat(4000) })));
    expect(await fleet.job('a', 'test.ping')).toMatchObject({ a: { return: true } });
    subscriber.signal('SIGCONT');
    expect((await subscriber.done).stdout.match(/^\S+/gm)).toEqual(['bulk/ready', ...tags]);
  });

  test("a minion cannot fire the master's tags or speak as another", async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ minions: ['a'] }, onTestFinished);
    for (const tag of ['salt/presence/change', 'salt/job/1/ret/b', 'salt/minion/b/start']) {
      expect((await fleet.job('a', 'event.send', tag, { lost: ['b'] })).a.outcome).toBe('failed');
    }
    await fleet.job('a', 'event.send', 'shop/done', { id: 'b' });
    await fleet.catchUp();
    expect(fleet.events.filter(({ data }) => data.cmd === '_minion_event' && data.data.lost)).toEqual([]);
    expect(fleet.tagged('shop/done')).toMatchObject([{ id: 'a' }]);
  });

  test('the TypeScript example reports what happened while it was not running', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({}, onTestFinished);
    const command = [process.execPath, '--import=tsx', 'examples/events/follow.ts', fleet.path('cursor')];
    const first = example(fleet, onTestFinished, ...command);
    await expect.poll(() => first.text).toBe('Listening\n');
    signalChild(first.child, 'SIGKILL');
    await (await fleet.startMinion('a')).stop();
    const second = example(fleet, onTestFinished, ...command);
    await expect.poll(() => second.text.replace('Listening\n', '')).toBe('a new connected\na lost goodbye\n');
  });

  test.skipIf(!PYTHON)('the Python example follows the PUB socket', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({}, onTestFinished);
    const socket = fleet.path('master/var/run/salt/master/muster/events.ipc');
    const follower = example(fleet, onTestFinished, PYTHON, 'examples/events/follow.py', socket);
    const probe = () => fleet.client.fireEvent('muster/presence/probe', { id: 'probe', change: '-', reason: '-' });
    await expect.poll(() => probe().then(() => follower.text)).toMatch('probe');
    await fleet.startMinion('a');
    await expect.poll(() => follower.text).toMatch('a new connected\n');
  });
});
