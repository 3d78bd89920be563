import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { preferring, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();
const TREE = { 'salt/top.sls': "base: {'*': [site]}", 'salt/site.sls': '{{ opts.root_dir }}/motd: file.managed' };

test('every master shows a highstate at once, and a new leader carries on with the regular checks', async () => {
  const [leader, other] = await startCluster(postgres, 2, { drift_interval: 2, failover_timeout: 2 }, TREE);
  await other.startMinion('one', preferring(other));
  await expect.poll(async () => (await leader.runner('drift.report')).one.status).toBe('drifted');
  await other.job('one', 'state.apply');
  expect((await leader.runner('drift.report')).one.status).toBe('compliant');

  await leader.master.stop('SIGKILL');
  rmSync(other.path('one/motd'));
  const announced = () =>
    other.events.filter(({ tag }) => tag.startsWith('muster/drift/')).map(({ data }) => data.status);
  await expect.poll(announced).toEqual(['drifted', 'compliant', 'drifted']);
  const checks = await other.runner('audit.list', { __kwarg__: true, user: 'drift_interval' });
  const times = checks.map(({ time }) => Date.parse(time));
  expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBeGreaterThan(1000);
});

test('records move into PostgreSQL, and go with their keys there', async () => {
  const fleet = await startFleet({ minions: ['one'], files: TREE });
  const before = await fleet.runner('drift.check');
  expect(before.one.differences).toHaveLength(1);
  await fleet.master.stop();
  await fleet.configure({ store: (await postgres.newDatabase()).url });
  expect(await fleet.run('muster', 'move-store')).toMatchObject({ code: 0 });
  await fleet.startMaster();
  expect(await fleet.runner('drift.report')).toEqual(before);

  await fleet.minions.one.stop();
  await fleet.run('salt-key', '-y', '-d', 'one');
  await fleet.startMinion('one');
  expect((await fleet.runner('drift.report')).one).toMatchObject({ status: 'unknown', checked: null });
});
