import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, Fleet, freePort, startFleet, waitFor } from '../support/fleet.ts';
import { signalChild } from '../support/signals.ts';

test('a swarm waits for its keys, answers, says goodbye, and comes back with the same keys', async () => {
  const fleet = await startFleet({
    master: { auto_accept: false, presence_events: true },
    files: { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'owner: {{ grains.id }}' },
  });
  // More than may sign in at once in each process, and half of them begin at a master that is not there.
  const size = 140;
  const masters = `127.0.0.1:${fleet.ports.ret_port},127.0.0.1:${await freePort()}`;
  const args = ['swarm', '--master', masters, '--minions', `${size}`, '--processes', '2', '--dir', fleet.path('swarm')];
  const explain = () => swarm.stdout + swarm.stderr;
  const present = (count) => waitFor(async () => (await fleet.runner('manage.present')).length === count, explain);

  let swarm = fleet.launch('muster', args);
  await waitFor(async () => (await fleet.client.listKeys()).length === size, explain);
  await fleet.client.changeKeys('accept', await fleet.client.listKeys());
  await present(size);
  const owners = Object.entries(await fleet.job('*', 'pillar.get', 'owner'));
  expect(owners.filter(([id, answer]) => answer.return === id)).toHaveLength(size);
  // A minion has room for 16 unconfirmed returns, and the first to answer are confirmed by riders.
  for (let round = 0; round < 20; round++) await fleet.job('*', 'test.ping');
  expect((await fleet.client.resolve({ tgt: 'swarm_group:3', tgt_type: 'grain' })).present).toHaveLength(size / 10);
  expect(await fleet.job('swarm-7', 'cmd.run', `touch ${fleet.path('ran')}`)).toMatchObject({
    'swarm-7': { outcome: 'failed', return: expect.stringContaining('a minion of a swarm runs only') },
  });
  expect(existsSync(fleet.path('ran'))).toBe(false);

  const { code, stderr } = await swarm.stop('SIGINT');
  expect(code).toBe(0);
  expect(stderr.match(/salt-key -a .*/g)).toEqual(["salt-key -a 'swarm-*'"]);
  await expect.poll(() => fleet.tagged('muster/presence/swarm-7/lost')).toMatchObject([{ reason: 'goodbye' }]);

  swarm = fleet.launch('muster', args);
  await present(size);
  await swarm.stop('SIGKILL');
  await present(0);
});

test('a master says when its fleet has outgrown its descriptor limit', async ({ onTestFinished }) => {
  const fleet = new Fleet();
  await fleet.configure();
  const master = spawn('sh', ['-c', 'ulimit -n 120 && exec "$0" -c "$1"', join(BIN, 'salt-master'), fleet.configDir]);
  const ended = once(master, 'close');
  onTestFinished(async () => {
    signalChild(master, 'SIGKILL');
    await ended;
    await fleet.close();
  });
  let log = '';
  master.stderr.on('data', (text) => {
    log += text;
  });
  const address = `127.0.0.1:${fleet.ports.ret_port}`;
  fleet.launch('muster', ['swarm', '--master', address, '--minions', '11', '--dir', fleet.path('swarm')]);
  await waitFor(
    () => log.includes('file descriptors'),
    () => log,
  );
  expect(log).toContain('The limit of 120 file descriptors leaves room for about 10 minions');
});

test('a swarm that cannot fit the descriptor limit says so before it starts', () => {
  const script = 'ulimit -n 512 && exec "$0" swarm --master 127.0.0.1:1 --minions 100 --processes 1';
  const { status, stderr } = spawnSync('sh', ['-c', script, join(BIN, 'muster')], { encoding: 'utf8' });
  expect(stderr).toContain('100 minions in a process need 1100 file descriptors, and the limit is 512');
  expect(status).toBe(1);
});
