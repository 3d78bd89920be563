import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { presenceChanges, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();

test('a SQLite store moves into PostgreSQL whole, and the fleet carries on', async () => {
  const fleet = await startFleet({ minions: { one: { grains: { role: 'web' } }, away: {} } });
  const { url: store } = await postgres.newDatabase();
  await fleet.job('one', 'mine.send', 'test.ping');
  const jid = await fleet.publish('one', 'test.echo', 'kept');
  await fleet.minions.away.stop();
  await expect.poll(() => fleet.runner('manage.present')).toEqual(['one']);
  const held = await fleet.client.publish({ tgt: 'away', calls: [{ fun: 'test.ping' }], deliverWithin: 600 });
  const snapshot = async () => ({
    keys: await fleet.client.listKeys(),
    byGrain: await fleet.client.resolve({ tgt: 'role:web', tgt_type: 'grain' }),
    history: await fleet.runner('manage.history'),
    mine: await fleet.runner('mine.get', '*', 'test.ping'),
    job: await fleet.runner('jobs.list_job', jid),
    audit: (await fleet.client.runner({ fun: 'audit.list', kwarg: { kind: 'job,key' } })).result.return,
  });
  await expect.poll(() => fleet.runner('jobs.lookup_jid', jid)).toEqual({ one: 'kept' });
  const before = await snapshot();

  await fleet.configure({ store });
  expect((await fleet.run('muster', 'move-store')).stderr).toContain('Another master is using the store');
  await fleet.master.stop();
  expect((await fleet.run('salt-master')).stderr).toContain("Run 'muster move-store'");
  expect(await fleet.run('muster', 'move-store')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('keys: 2'),
  });
  expect(JSON.parse((await fleet.run('salt-key', '--out=json', '-l', 'accepted')).stdout)).toEqual({
    minions: ['away', 'one'],
  });
  await fleet.startMaster();
  expect(await snapshot()).toEqual(before);
  await fleet.startMinion('away');
  await expect.poll(() => fleet.runner('jobs.outcomes', held.jid)).toEqual({ away: 'returned' });
  // The recording has gone on from its cursor in the old store.
  expect((await presenceChanges(fleet)).filter((change) => change.startsWith('one'))).toEqual(['one new connected']);

  await fleet.master.stop();
  await fleet.configure();
  expect(await fleet.run('salt-master')).toMatchObject({ code: 1, stderr: expect.stringContaining('no such file') });
});

test('a database that has a store takes no other, and the file stays', async () => {
  const [member] = await startCluster(postgres, 1);
  const fleet = await startFleet();
  await fleet.master.stop();
  await fleet.configure({ store: JSON.parse(readFileSync(member.path('etc/master'), 'utf8')).store });
  expect(await fleet.run('muster', 'move-store')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has a store already'),
  });
  expect(existsSync(fleet.path('master/var/lib/muster/master/store.sqlite'))).toBe(true);
});

test('a master does not begin again in an empty database, but its backup goes into one', async () => {
  const [master] = await startCluster(postgres, 1);
  await master.startMinion('one');
  expect(await master.run('muster', 'backup', master.path('backup'))).toMatchObject({ code: 0 });
  await master.master.stop();
  await master.configure({ store: (await postgres.newDatabase()).url, auto_accept: false });
  expect(await master.run('salt-master')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Restore it from a backup'),
  });
  expect((await master.run('muster', 'restore', master.path('backup'))).stdout).toContain('muster move-store');
  expect(await master.run('muster', 'move-store')).toMatchObject({ code: 0 });
  await master.startMaster();
  expect((await master.job('one', 'test.ping')).one.return).toBe(true);
});
