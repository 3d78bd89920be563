import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../support/fleet.ts';
import { signalChild, signalCommand } from '../support/signals.ts';
import { PORTS } from './network.ts';
import { leaveMark } from './rollout-marks.ts';

// A fault's `begin` gives what ends it. `lostWithinMs` is how soon the docs promise that its minion is lost.
// One that `isHarmless` excuses no loss at all.

const SILENCE_MS = 7000;
const CLOSE_MS = 1000;

const stopped =
  (signal) =>
  async ({ host }) => {
    await host.stop(signal);
    return () => host.start();
  };

const frozen = ({ host }) => {
  signalChild(host.daemon, 'SIGSTOP');
  return () => signalChild(host.daemon, 'SIGCONT');
};

const filtered =
  (...rules) =>
  ({ world, host }) =>
    world.network.filter(host, rules);

const clockJump = ({ host, random }) => {
  host.setClock(random.pick([-6 * 3600, -3600, -90, -4, 4, 90, 3600, 6 * 3600]));
  return () => {};
};

const RESETS = ['OUT meta l4proto tcp reject with tcp reset', 'IN meta l4proto tcp reject with tcp reset'];

async function tornJournal({ world, host, random, history }) {
  await host.cutPower();
  leaveMark(world.root, 'cut', 0, host.name);
  history.powerCuts.push({ id: host.name, jids: readdirSync(host.journal).map((name) => name.slice(0, 20)) });
  for (const name of readdirSync(host.journal).filter(() => random.chance(0.5))) {
    const path = join(host.journal, name);
    truncateSync(path, random.between(0, statSync(path).size));
  }
  return () => host.start();
}

/** The job stops its own daemon, which is started again as a service manager would. */
const restartedByJob =
  (isUpgrade) =>
  async ({ world, host, stream }) => {
    const lib = join(world.install, 'dist/lib');
    const upgrade = `for f in ${lib}/*js; do cp $f $f.${host.name} && mv $f.${host.name} $f; done;`;
    const { pid } = host.daemon;
    await stream.publishMarked([host.name], `${isUpgrade ? upgrade : ''} ${signalCommand(pid, 'SIGTERM')}; sleep 1`);
    await Promise.race([host.exited, sleep(3000)]);
    // Other faults may have kept the job away. It must not end a daemon later, when no fault would account for that.
    await host.stop('SIGTERM');
    return () => host.start();
  };

export const MINION_FAULTS = {
  kill: { begin: stopped('SIGKILL'), lostWithinMs: CLOSE_MS, endsDaemon: true },
  stop: { begin: stopped('SIGTERM'), lostWithinMs: CLOSE_MS, endsDaemon: true, saysGoodbye: true },
  freeze: { begin: frozen, lostWithinMs: SILENCE_MS },
  partition: { begin: filtered('OUT drop', 'IN drop'), lostWithinMs: SILENCE_MS },
  'partition outwards': { begin: filtered('OUT drop'), lostWithinMs: SILENCE_MS },
  'partition inwards': { begin: filtered('IN drop'), lostWithinMs: SILENCE_MS },
  'publish port cut': { begin: filtered(`IN tcp sport ${PORTS.publish} drop`), lostWithinMs: SILENCE_MS },
  'request port cut': { begin: filtered(`OUT tcp dport ${PORTS.request} drop`), lostWithinMs: SILENCE_MS },
  'packet loss': { begin: filtered('OUT numgen random mod 100 lt 25 drop', 'IN numgen random mod 100 lt 25 drop') },
  delay: { begin: ({ world, host, random }) => world.network.delay(host, random.between(100, 1500)) },
  // What a NAT does that has forgotten its mappings.
  'connections reset': { begin: filtered(...RESETS) },
  'clock jump': { begin: clockJump, isHarmless: true },
  'full disk': { begin: ({ host }) => host.fillDisk(), isHarmless: true },
  'full disk and kill': {
    async begin({ host, random }) {
      const empty = await host.fillDisk();
      await sleep(random.between(0, 1500));
      await host.stop('SIGKILL');
      host.start();
      return empty;
    },
    endsDaemon: true,
  },
  'torn journal': { begin: tornJournal, lostWithinMs: CLOSE_MS, endsDaemon: true },
  'restarted by its job': { begin: restartedByJob(false), endsDaemon: true },
  'upgraded by its job': { begin: restartedByJob(true), endsDaemon: true },
};

const DAMAGES = {
  removed: (path) => rmSync(path),
  emptied: (path) => truncateSync(path, 0),
  halved: (path) => truncateSync(path, Math.floor(statSync(path).size / 2)),
  'header overwritten': (path) => writeFileSync(path, 'x'.repeat(200), { flag: 'r+' }),
};

async function damagedStore({ world, host, random, history }) {
  await waitFor(
    () => world.client.eventCursor(),
    () => 'The master did not start',
  );
  await host.stop('SIGTERM');
  const good = join(world.root, 'store.good');
  copyFileSync(world.store, good);
  const damage = random.pick(Object.keys(DAMAGES));
  DAMAGES[damage](world.store);
  const logged = statSync(host.path('log')).size;
  host.start();
  const code = await Promise.race([host.exited, sleep(15_000, 'running', { ref: false })]);
  const said = readFileSync(host.path('log')).subarray(logged).toString();
  if (code === 0 || code === 'running' || !said.includes('Restore it from a backup')) {
    history.complaints.push(`With its store ${damage}, the master ended with ${code} and said: ${said}`);
  }
  await host.stop('SIGKILL');
  rmSync(`${world.store}-wal`, { force: true });
  copyFileSync(good, world.store);
  return () => host.start();
}

export const MASTER_FAULTS = {
  kill: { begin: stopped('SIGKILL') },
  stop: { begin: stopped('SIGTERM') },
  freeze: { begin: frozen },
  'clock jump': { begin: clockJump, isHarmless: true },
  'full disk': { begin: ({ host }) => host.fillDisk() },
  'damaged store': { begin: damagedStore },
  'new address': {
    async begin({ world, host }) {
      await host.stop('SIGKILL');
      await world.network.moveMaster(host);
      return () => host.start();
    },
  },
  // The master is well, and rightly finds that nobody can take a job.
  'everyone reconnects': { begin: filtered(...RESETS), cutsEveryone: true },
};

/** In a cluster both streams share the request port. */
export const CLUSTER_MINION_FAULTS = Object.fromEntries(
  Object.entries(MINION_FAULTS).filter(([kind]) => kind !== 'publish port cut'),
);

const droppingAt =
  (portOf) =>
  ({ world, host }) =>
    world.network.filter(
      host,
      ['OUT', 'IN'].flatMap((way) => ['sport', 'dport'].map((end) => `${way} tcp ${end} ${portOf(world)} drop`)),
    );

async function rollingRestart({ world }) {
  for (const master of world.masters) {
    await master.stop('SIGTERM');
    master.start();
    await waitFor(
      () => master.connection.call('events.read', {}),
      () => `${master.name} did not come back`,
    );
  }
  return () => {};
}

/** One master at a time, so none of these excuses a loss. */
export const CLUSTER_MASTER_FAULTS = {
  kill: MASTER_FAULTS.kill,
  stop: MASTER_FAULTS.stop,
  freeze: MASTER_FAULTS.freeze,
  'clock jump': MASTER_FAULTS['clock jump'],
  partition: { begin: filtered('OUT drop', 'IN drop') },
  'partition inwards': { begin: filtered('IN drop') },
  'cut from the database': { begin: droppingAt(({ database }) => database.server.port) },
  'cut from the minions': { begin: droppingAt(() => PORTS.request) },
  'connections reset': { begin: filtered(...RESETS) },
  'rolling restart': { begin: rollingRestart },
};

const databaseStopped =
  (signal) =>
  async ({ host }) => {
    await host.server.stop(signal);
    return () => host.server.start();
  };

export const DATABASE_FAULTS = {
  restart: { begin: databaseStopped('SIGINT') },
  crash: { begin: databaseStopped('SIGQUIT') },
  partition: { begin: filtered('OUT drop', 'IN drop') },
};
