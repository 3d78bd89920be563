import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { RELEASES, startSaltMinion } from './support.ts';

test("Salt's minions are accepted by their grains, and get the states of master_tops", async () => {
  const master = {
    salt_minions: true,
    auto_accept: false,
    autosign_grains_dir: 'grains',
    master_tops: { ext_nodes: `sh -c 'echo "classes: [node-$0]"'` },
  };
  const fleet = await startFleet({ master, files: { 'master/grains/serial': 'abc\n' } });
  const settings = { autosign_grains: ['serial'], grains: { serial: 'abc' } };
  await Promise.all(RELEASES.map((release) => startSaltMinion(fleet, release, `s${release}`, settings)));
  for (const id of RELEASES.map((release) => `s${release}`))
    await expect.poll(async () => (await fleet.job(id, 'state.show_top'))[id].return).toEqual({ base: [`node-${id}`] });
});
