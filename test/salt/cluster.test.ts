import { expect, test } from 'vitest';
import { preferring, presenceChanges, startCluster, usePostgres } from '../cluster/support.ts';
import { launchSaltMinion, RELEASES } from './support.ts';

const postgres = usePostgres();

test("Salt's minions at one master of a cluster take jobs from another", async () => {
  const [a, b] = await startCluster(postgres, 2, { salt_minions: true });
  for (const release of RELEASES) launchSaltMinion(a, release, `salt${release}`, preferring(a, b));
  await expect.poll(() => b.runner('manage.present')).toEqual(['salt3006', 'salt3008']);
  expect(await b.job('*', 'test.echo', 'far')).toMatchObject({
    salt3006: { return: 'far' },
    salt3008: { return: 'far' },
  });
  expect((await presenceChanges(b)).sort()).toEqual(['salt3006 new connected', 'salt3008 new connected']);
});
