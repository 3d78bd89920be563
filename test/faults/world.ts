import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, MasterConnection } from '@muster/client';
import { loadMasterConfig, loadMinionConfig, masterPaths, minionPaths } from '@muster/config';
import { masterIdentity } from '@muster/master';
import { waitFor } from '../support/fleet.ts';
import { Postgres } from '../support/postgres.ts';
import { AnyMaster } from './any-master.ts';
import { Colours } from './colours.ts';
import { Host } from './host.ts';
import { MASTER_NAME, Network } from './network.ts';
import { randomFor } from './random.ts';
import { RACK_GRAIN, rackOf } from './rollouts.ts';
import { writeTrees } from './trees.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

const DATABASE = { name: 'database', number: 99 };

async function startDatabase(network) {
  await network.addHost(DATABASE, false);
  const server = new Postgres(`10.0.${DATABASE.number}.2`, ['nsenter', `--net=/run/netns/${DATABASE.name}`]);
  await server.create();
  return { ...DATABASE, server, url: (await server.newDatabase()).url, isRunning: true };
}

/**
 * Masters and their minions. Witnesses suffer no fault of their own, so they show what the masters' faults do. Several
 * masters are a cluster, with its database on a host of its own.
 */
export async function buildWorld(root, { victims, witnesses, masters: masterCount, seed, load, pillarKb, storeMb }) {
  // A copy, which a job may upgrade.
  const install = join(root, 'install');
  cpSync(join(CHECKOUT, 'dist'), join(install, 'dist'), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(install, 'node_modules'));
  const host = (name, number, command) => new Host(name, number, join(install, 'dist/bin', command), join(root, name));
  const masters = Array.from({ length: masterCount }, (_, index) =>
    index === 0 ? host('master', 0, 'salt-master') : host(`master${index + 1}`, 100 + index, 'salt-master'),
  );
  const [master] = masters;
  const minions = Array.from({ length: victims + witnesses }, (_, index) =>
    host(index < victims ? `victim${index + 1}` : `witness${index - victims + 1}`, index + 1, 'salt-minion'),
  );

  const network = new Network(join(root, 'hosts'));
  await network.start();
  const database = masterCount > 1 ? await startDatabase(network) : undefined;
  const settings = { ...writeTrees(root, pillarKb, load), job_store_max_mb: storeMb, loop_interval: 1 };
  for (const each of masters) {
    await network.addHost(each, false);
    await each.prepare({ auto_accept: true, store: database?.url, ...settings });
    each.config = loadMasterConfig(each.path('etc'));
    each.paths = masterPaths(each.config);
    each.connection = new MasterConnection(each.paths.controlSocket, 120_000);
    if (each === master) masterIdentity(each.config);
    else cpSync(master.paths.keyDir, each.paths.keyDir, { recursive: true });
  }
  const addresses = masters.map((each) => (each === master ? MASTER_NAME : `10.0.${each.number}.2`));
  for (const minion of minions) {
    await network.addHost(minion, minion.number % 2 === 0);
    const grains = { [RACK_GRAIN]: rackOf(minion) };
    // The default is for a minion that has the machine to itself.
    await minion.prepare({ id: minion.name, master: addresses, process_count_max: 12, grains });
    minion.journal = minionPaths(loadMinionConfig(minion.path('etc'))).journalDir;
  }

  const colours = new Colours(root, minions, randomFor(seed, 'colours'));
  const connection = database ? new AnyMaster(masters) : master.connection;
  const client = new Client(connection);
  for (const each of [...masters, ...minions]) each.start();
  await waitFor(
    async () => (await client.resolve({ tgt: '*' })).present.length === minions.length,
    () => `The fleet did not start. See ${root}`,
  );
  return {
    root,
    install,
    network,
    master,
    masters,
    database,
    failoverMs: database ? master.config.failover_timeout * 1000 : 0,
    minions,
    colours,
    victims: minions.slice(0, victims),
    store: master.paths.store,
    connection,
    client,
  };
}
