import { expect, test } from 'vitest';
import { freePort } from '../support/fleet.ts';
import { copyKeys, newMaster, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();

test('doctor asks no publish port of a cluster, and tells a new master what it lacks', async () => {
  const { url: store } = await postgres.newDatabase();
  const [first] = await startCluster(postgres, 1, { store });
  await first.startMinion('web', { publish_port: await freePort() });
  const minion = await first.run('muster', 'doctor', '-c', first.path('web/etc'));
  expect(minion).toMatchObject({ code: 0, stdout: expect.stringContaining('A master of a cluster needs none') });
  expect(await first.run('muster', 'doctor')).toMatchObject({ code: 0 });

  const second = newMaster();
  const doctor = async (url) => {
    await second.configure({ store: url });
    return (await second.run('muster', 'doctor')).stdout;
  };
  expect(await doctor(store)).toMatch(/PROBLEM store +The other masters have another key/);
  copyKeys(first, second);
  expect(await doctor(store)).toMatch(/ok +store +PostgreSQL at/);
  expect(await doctor(store.replace('@127', 'x@127'))).toMatch(/PROBLEM store .*password authentication failed/);
  expect(await doctor((await postgres.newDatabase()).url)).toMatch(/PROBLEM store .*has no store/);
});
