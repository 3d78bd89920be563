import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, MasterConnection } from '@muster/client';
import { loadMasterConfig, loadMinionConfig, masterPaths, minionPaths } from '@muster/config';
import { waitFor } from '../support/fleet.ts';
import { Host } from './host.ts';
import { MASTER_NAME, Network } from './network.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** A master and its minions. Witnesses suffer no fault of their own, so they show what the master's faults do. */
export async function buildWorld(root, { victims, witnesses }) {
  // A copy, which a job may upgrade.
  const install = join(root, 'install');
  cpSync(join(CHECKOUT, 'dist'), join(install, 'dist'), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(install, 'node_modules'));
  const host = (name, number, command) => new Host(name, number, join(install, 'dist/bin', command), join(root, name));
  const master = host('master', 0, 'salt-master');
  const minions = Array.from({ length: victims + witnesses }, (_, index) =>
    host(`${index < victims ? 'victim' : 'witness'}${index + 1}`, index + 1, 'salt-minion'),
  );

  const network = new Network(join(root, 'hosts'));
  await network.start();
  await network.addHost(master, false);
  const trees = { file_roots: { base: [join(root, 'salt')] }, pillar_roots: { base: [join(root, 'pillar')] } };
  await master.prepare({ auto_accept: true, ...trees });
  for (const minion of minions) {
    await network.addHost(minion, minion.number % 2 === 0);
    await minion.prepare({ id: minion.name, master: MASTER_NAME });
    minion.journal = minionPaths(loadMinionConfig(minion.path('etc'))).journalDir;
  }

  const paths = masterPaths(loadMasterConfig(master.path('etc')));
  const connection = new MasterConnection(paths.controlSocket, 120_000);
  const client = new Client(connection);
  for (const each of [master, ...minions]) each.start();
  await waitFor(
    async () => (await client.resolve({ tgt: '*' })).present.length === minions.length,
    () => `The fleet did not start. See ${root}`,
  );
  return {
    root,
    install,
    network,
    master,
    minions,
    victims: minions.slice(0, victims),
    store: paths.store,
    connection,
    client,
  };
}
