import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/fleet.ts';
import { relayPort } from '../support/relay.ts';
import { addressOf, heldBy, preferring, presenceChanges, startCluster, untilHolding, usePostgres } from './support.ts';

const postgres = usePostgres();

/** A job that has started, and ends when `finish` is called. */
async function startSlowJob(master, id) {
  const [marks, go] = [master.path('marks'), master.path('go')];
  const jid = await master.publish(
    id,
    'cmd.run',
    `echo ran >> ${marks}; until [ -e ${go} ]; do sleep 0.05; done; echo done`,
  );
  await expect.poll(() => master.runner('jobs.outcomes', jid)).toEqual({ [id]: 'running' });
  const expectOneReturn = async () => {
    await expect.poll(() => master.runner('jobs.lookup_jid', jid)).toEqual({ [id]: 'done' });
    await master.catchUp();
    expect(master.tagged(`salt/job/${jid}/ret/${id}`)).toHaveLength(1);
    expect(readFileSync(marks, 'utf8')).toBe('ran\n');
  };
  return { finish: () => writeFileSync(go, ''), expectOneReturn };
}

test.each(['SIGKILL', 'SIGTERM', 'SIGSTOP'])(
  'after %s of its master, a minion moves unannounced and returns through the next',
  async (signal) => {
    const [a, b] = await startCluster(postgres, 2);
    await b.startMinion('one', preferring(a, b));
    const job = await startSlowJob(b, 'one');
    a.master.signal(signal);
    job.finish();
    expect((await b.job('one', 'test.ping')).one.return).toBe(true);
    await job.expectOneReturn();
    a.master.signal('SIGCONT');
    if (signal === 'SIGSTOP')
      await expect.poll(() => a.job('one', 'test.ping')).toMatchObject({ one: { return: true } });
    expect(await presenceChanges(b)).toEqual(['one new connected']);
  },
);

test('the minions of a dead master that do not turn up are lost once, and a goodbye or a kill is told as such', async () => {
  const [a, b, c] = await startCluster(postgres, 3);
  await b.startMinion('stranded', preferring(a));
  for (const id of ['killed', 'stopped']) await b.startMinion(id, preferring(c));
  await Promise.all([a.master.stop('SIGKILL'), b.minions.killed.stop('SIGKILL'), b.minions.stopped.stop()]);
  await expect.poll(() => b.runner('manage.present')).toEqual([]);
  await expect
    .poll(async () => (await presenceChanges(c)).slice(3))
    .toEqual(['stopped lost goodbye', 'killed lost connection_closed', 'stranded lost not_back']);
  await a.startMaster();
  await expect.poll(async () => (await presenceChanges(c)).slice(6)).toEqual(['stranded new connected']);
});

test('a fleet spreads over the list, past entries that refuse or stay silent', async () => {
  const masters = await startCluster(postgres, 3);
  const silent = createServer((socket) => socket.on('error', () => {})).listen(await freePort(), '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const dead = [`127.0.0.1:${silent.address().port}`, `127.0.0.1:${await freePort()}`];
  const list = [...dead, ...masters.map(addressOf)];
  masters[0].launch('muster', ['swarm', '--master', list.join(), '--minions', '90', '--dir', masters[0].path('swarm')]);
  await expect.poll(() => masters[0].runner('manage.present')).toHaveLength(90);
  for (const master of masters) expect(await heldBy(master)).toBeGreaterThan(7);
  const folder = masters[0].configureMinion('caller', { master: list, master_type: 'failover' });
  expect(await masters[0].run('salt-call', '-c', folder, 'test.ping')).toMatchObject({ code: 0 });
});

test('one load-balanced port is enough', async () => {
  const [a, b] = await startCluster(postgres, 2);
  let turn = 0;
  const balancer = createServer((near) => {
    const far = connect([a, b][turn++ % 2].ports.ret_port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from
        .on('error', () => {})
        .on('close', () => to.destroy())
        .pipe(to);
  }).listen(await freePort(), '127.0.0.1');
  onTestFinished(() => void balancer.close());
  await once(balancer, 'listening');
  await b.startMinion('one', { master_port: balancer.address().port, publish_port: await freePort() });
  await untilHolding(a, 1);
  await a.master.stop('SIGKILL');
  expect((await b.job('one', 'test.echo', 'x'.repeat(500_000))).one.return).toHaveLength(500_000);
  expect(await presenceChanges(b)).toEqual(['one new connected']);
});

test('a master that is cut off from PostgreSQL refuses jobs and lets its minions go, and comes back by itself', async () => {
  const relay = await relayPort(postgres.port, onTestFinished);
  const [a, b] = await startCluster(postgres, 2, (index, url) =>
    index === 0 ? { store: url.replace(`:${postgres.port}`, `:${relay.port}`) } : {},
  );
  await b.startMinion('one', preferring(a, b));
  relay.isCut = true;
  const refused = await a.run('salt', 'one', 'test.ping');
  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toMatch(/PostgreSQL at 127.* is not available: it does not answer/);
  await expect.poll(() => b.job('one', 'test.ping')).toMatchObject({ one: { return: true } });
  relay.isCut = false;
  await expect.poll(() => a.job('one', 'test.ping')).toMatchObject({ one: { return: true } });
  expect(await presenceChanges(a)).toEqual(['one new connected']);
});

test('while PostgreSQL is away jobs are refused and returns kept, and a master can start', async () => {
  const [a, b] = await startCluster(postgres, 2);
  await a.startMinion('one', preferring(a, b));
  const job = await startSlowJob(b, 'one');
  await postgres.stop('SIGQUIT');
  try {
    job.finish();
    await a.master.stop();
    await a.startMaster();
    for (const master of [a, b]) {
      const { code, stderr } = await master.run('salt', 'one', 'cmd.run', `echo refused >> ${b.path('marks')}`);
      expect({ isFailure: code !== 0, stderr }).toEqual({
        isFailure: true,
        stderr: expect.stringMatching(/waiting for its store.*ECONNREFUSED/),
      });
    }
  } finally {
    await postgres.start();
  }
  await job.expectOneReturn();
  expect(await presenceChanges(a)).toEqual(['one new connected']);
});
