import { setTimeout as sleep } from 'node:timers/promises';
import { MASTER_FAULTS, MINION_FAULTS } from './faults.ts';

const GIVE_UP_MS = 60_000;

/** Goes through every kind in a random order before it repeats one. */
function dealer(faults, random) {
  let left = [];
  return () => {
    if (left.length === 0) left = Object.keys(faults);
    return left.splice(random.between(0, left.length), 1)[0];
  };
}

/** One host's faults, one after another. Those of different hosts overlap. */
export function laneFor(parts, host, random) {
  const isMaster = host === parts.world.master;
  const faults = isMaster ? MASTER_FAULTS : MINION_FAULTS;
  const nextKind = dealer(faults, random);
  const { history } = parts;
  return async (isOver) => {
    for (;;) {
      // The master is often left alone for long enough that the times of presence can be checked.
      const restUntil =
        performance.now() +
        (isMaster && random.chance(0.15) ? random.between(18_000, 30_000) : random.between(200, 5000));
      while (performance.now() < restUntil && !isOver()) await sleep(50);
      if (!host.isRunning) {
        history.complaints.push(`${host.name} ended by itself with ${await host.exited}`);
        host.start();
      }
      if (isOver()) return;
      const kind = nextKind();
      const { begin, ...traits } = faults[kind];
      const fault = { kind, id: host.name, ...traits, from: performance.now() };
      history.faults.push(fault);
      const end = await begin({ ...parts, host, random });
      fault.since = performance.now();
      await sleep(random.chance(0.25) ? random.between(6000, 10_000) : random.between(0, 2500));
      fault.to = performance.now();
      await end();
    }
  };
}

/** Milliseconds until one job is answered by every minion. */
export async function timeToRecover({ client, minions }) {
  const from = performance.now();
  let isDone = false;
  const ping = async () => {
    const { outcomes } = await client.run({ tgt: '*', calls: [{ fun: 'test.ping' }] });
    if ([...outcomes.values()].filter(({ outcome }) => outcome === 'returned').length === minions.length) isDone = true;
  };
  for (; !isDone && performance.now() - from < GIVE_UP_MS; await sleep(100)) ping().catch(() => {});
  return performance.now() - from;
}
