import { setTimeout as sleep } from 'node:timers/promises';
import {
  CLUSTER_MASTER_FAULTS,
  CLUSTER_MINION_FAULTS,
  DATABASE_FAULTS,
  MASTER_FAULTS,
  MINION_FAULTS,
} from './faults.ts';
import { randomFor } from './random.ts';
import { repeat } from './stream.ts';

const GIVE_UP_MS = 60_000;
const PINGS_PER_SECOND = 4;

/** Goes through every kind in a random order before it repeats one. */
function dealer(faults, random) {
  let left = [];
  return () => {
    if (left.length === 0) left = Object.keys(faults);
    return left.splice(random.between(0, left.length), 1)[0];
  };
}

/** The faults of some hosts, one after another. `longRests` is the share of pauses in which presence can be timed. */
function laneFor(parts, { role, hosts, faults, longRests = 0 }, random) {
  const nextKind = dealer(faults, random);
  const { history, world } = parts;
  return async (isOver) => {
    for (;;) {
      const isLong = longRests > 0 && random.chance(longRests);
      const restUntil =
        performance.now() +
        (isLong ? random.between(18_000, 30_000) + 4 * world.failoverMs : random.between(200, 5000));
      while (performance.now() < restUntil && !isOver()) await sleep(50);
      for (const host of hosts.filter(({ isRunning }) => !isRunning)) {
        history.complaints.push(`${host.name} ended by itself with ${await host.exited}`);
        host.start();
      }
      if (isOver()) return;
      const host = hosts.length > 1 ? random.pick(hosts) : hosts[0];
      const kind = nextKind();
      const { begin, ...traits } = faults[kind];
      const fault = { kind, role, id: host.name, ...traits, from: performance.now() };
      history.faults.push(fault);
      host.isTroubled = true;
      const end = await begin({ ...parts, host, random });
      fault.since = performance.now();
      await sleep(random.chance(0.25) ? random.between(6000, 10_000) + world.failoverMs : random.between(0, 2500));
      fault.to = performance.now();
      await end();
      host.isTroubled = false;
    }
  };
}

/** The faults of different lanes overlap. */
export function lanesFor(parts, seed) {
  const { masters, database, victims } = parts.world;
  const lanes = [
    { role: 'master', hosts: masters, faults: database ? CLUSTER_MASTER_FAULTS : MASTER_FAULTS, longRests: 0.15 },
    ...(database ? [{ role: 'database', hosts: [database], faults: DATABASE_FAULTS, longRests: 0.6 }] : []),
    ...victims.map((host) => ({
      role: 'minion',
      hosts: [host],
      faults: database ? CLUSTER_MINION_FAULTS : MINION_FAULTS,
    })),
  ];
  return lanes.map((lane) => laneFor(parts, lane, randomFor(seed, lane.hosts[0].name)));
}

/** Milliseconds until one job is answered by every minion. */
export async function timeToRecover({ client, minions }, { returnEvents }) {
  const from = performance.now();
  const pings = [];
  const isAnswered = ({ jid }) =>
    minions.every(({ name }) => returnEvents.get(`salt/job/${jid}/ret/${name}`)?.[0].retcode === 0);
  const over = new AbortController();
  // A reader for each ping would be more load than all the rest, just when a slow machine can least bear it.
  const ping = async () => pings.push(await client.publish({ tgt: '*', calls: [{ fun: 'test.ping' }] }));
  void repeat(PINGS_PER_SECOND, ping, over.signal);
  while (!pings.some(isAnswered) && performance.now() - from < GIVE_UP_MS) await sleep(20);
  over.abort();
  return performance.now() - from;
}
