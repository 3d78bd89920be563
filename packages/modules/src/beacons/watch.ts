import { pause } from '@muster/protocol';
import { type Dict, dict, messageOf, str, type Value } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { type Beacon, readBeacon } from './beacon.ts';
import { inotifyBeacon } from './inotify.ts';
import { logBeacon } from './log.ts';
import { type BeaconOutlet, BeaconQueue } from './queue.ts';
import { diskBeacon, loadBeacon, memoryBeacon, processBeacon, serviceBeacon } from './resources.ts';

const SHORTEST_INTERVAL_MS = 100;

export function builtinBeacons(): ReadonlyMap<string, Beacon> {
  return new Map([
    ['diskusage', diskBeacon],
    ['inotify', inotifyBeacon],
    ['load', loadBeacon],
    ['log', logBeacon],
    ['memusage', memoryBeacon],
    ['ps', processBeacon],
    ['service', serviceBeacon],
  ]);
}

async function isStateRunning({ services }: MinionRuntime): Promise<boolean> {
  return (await services.runningJobs()).some(({ fun }) => [fun].flat().some((name) => name.startsWith('state.')));
}

async function watchOne(name: string, given: Value, runtime: MinionRuntime, queue: BeaconQueue): Promise<void> {
  const { poll, interval, enabled, disable_during_state_run: isShy } = readBeacon(name, given, builtinBeacons());
  let [complaint, wasBusy] = ['', false];
  for (; enabled; await pause(Math.max(SHORTEST_INTERVAL_MS, interval * 1000))) {
    try {
      const signals = await poll(runtime);
      const isBusy = isShy && (await isStateRunning(runtime));
      // What the last moments of a run changed is only seen after it.
      if (!isBusy && !wasBusy) for (const { tag = '', data } of signals) queue.add(`${name}/${tag}`, dict(data));
      [complaint, wasBusy] = ['', isBusy];
    } catch (error) {
      if (complaint !== messageOf(error)) runtime.log.error(`The beacon ${name} failed: ${messageOf(error)}`);
      complaint = messageOf(error);
    }
  }
}

/** Polls each beacon at its interval, for the rest of the process's life. */
export function watchBeacons(runtime: MinionRuntime, beacons: Dict, outlet: BeaconOutlet): void {
  const queue = new BeaconQueue(outlet, runtime.log);
  for (const [name, given] of beacons) {
    if (name !== 'enabled')
      watchOne(str(name), given, runtime, queue).catch((error) =>
        runtime.log.error(`The beacon ${str(name)} will not run: ${messageOf(error)}`),
      );
  }
}
