import { BACKOFF, pause, retryDelay } from '@muster/protocol';
import { codeOf, type Dict, dict, messageOf, str, type Value } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { type Beacon, readBeacon } from './beacon.ts';
import { inotifyBeacon } from './inotify.ts';
import { logBeacon } from './log.ts';
import { diskBeacon, loadBeacon, memoryBeacon, processBeacon, serviceBeacon } from './resources.ts';

const MOST_KEPT_EVENTS = 10_000;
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

type Send = (name: string, data: Dict) => Promise<unknown>;

/** Sends events in order, and keeps the latest while the master is away. */
function queueFor(send: Send, { log }: MinionRuntime): (name: string, data: Dict) => void {
  const kept: [string, Dict][] = [];
  let isSending = false;
  async function drain(): Promise<void> {
    isSending = true;
    for (let failures = 0, next = kept.shift(); next; ) {
      try {
        await send(...next);
        [failures, next] = [0, kept.shift()];
      } catch (error) {
        if (['LIMIT_EXCEEDED', 'INVALID_VALUE', 'NO_MASTER'].includes(codeOf(error) ?? '')) {
          log.warn(`The beacon event ${next?.[0]} was dropped: ${messageOf(error)}`);
          next = kept.shift();
        } else await pause(retryDelay(BACKOFF.storage, failures++));
      }
    }
    isSending = false;
  }
  return (name, data) => {
    if (kept.push([name, data]) > MOST_KEPT_EVENTS) kept.shift();
    if (!isSending) void drain();
  };
}

async function isStateRunning({ services }: MinionRuntime): Promise<boolean> {
  return (await services.runningJobs()).some(({ fun }) => [fun].flat().some((name) => name.startsWith('state.')));
}

async function watchOne(
  name: string,
  given: Value,
  runtime: MinionRuntime,
  emit: (name: string, data: Dict) => void,
): Promise<void> {
  const { poll, interval, enabled, disable_during_state_run: isShy } = readBeacon(name, given, builtinBeacons());
  let [complaint, wasBusy] = ['', false];
  for (; enabled; await pause(Math.max(SHORTEST_INTERVAL_MS, interval * 1000))) {
    try {
      const signals = await poll(runtime);
      const isBusy = isShy && (await isStateRunning(runtime));
      // What the last moments of a run changed is only seen after it.
      if (!isBusy && !wasBusy) for (const { tag = '', data } of signals) emit(`${name}/${tag}`, dict(data));
      [complaint, wasBusy] = ['', isBusy];
    } catch (error) {
      if (complaint !== messageOf(error)) runtime.log.error(`The beacon ${name} failed: ${messageOf(error)}`);
      complaint = messageOf(error);
    }
  }
}

/** Polls each beacon at its interval, for the rest of the process's life. */
export function watchBeacons(runtime: MinionRuntime, beacons: Dict, send: Send): void {
  const emit = queueFor(send, runtime);
  for (const [name, given] of beacons) {
    if (name !== 'enabled')
      watchOne(str(name), given, runtime, emit).catch((error) =>
        runtime.log.error(`The beacon ${str(name)} will not run: ${messageOf(error)}`),
      );
  }
}
