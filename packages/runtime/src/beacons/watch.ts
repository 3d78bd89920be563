// A beacon looks at the machine at intervals and reports what it sees as events. The kinds of beacon are rows in a
// table. This file polls the configured ones, and `queue.ts` holds their events until the master takes them.
import { pause } from '@muster/protocol';
import { type Dict, dict, equals, messageOf, str, type Value } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { readBeacon } from './beacon.ts';
import { type BeaconOutlet, BeaconQueue } from './queue.ts';

const SHORTEST_INTERVAL_MS = 100;

async function isStateRunning({ services }: MinionRuntime): Promise<boolean> {
  return (await services.jobs.running()).some(({ fun }) => [fun].flat().some((name) => name.startsWith('state.')));
}

/** Polls each beacon at its interval. Their events share one queue, which outlives any change of the beacons. */
export class BeaconWatch {
  readonly #running = new Map<string, { readonly given: Value; readonly ending: AbortController }>();
  readonly #queue: BeaconQueue;

  constructor(
    private readonly runtime: MinionRuntime,
    outlet: BeaconOutlet,
  ) {
    this.#queue = new BeaconQueue(outlet, runtime.log);
  }

  /** A beacon whose settings are the same runs on, since it remembers what it has reported and how far it has read. */
  update(beacons: Dict): void {
    const wanted = new Map([...beacons].map(([name, given]) => [str(name), given]));
    wanted.delete('enabled');
    for (const [name, { given, ending }] of this.#running) {
      const next = wanted.get(name);
      if (next !== undefined && equals(next, given)) continue;
      ending.abort();
      this.#running.delete(name);
    }
    for (const [name, given] of wanted) {
      if (this.#running.has(name)) continue;
      const ending = new AbortController();
      this.#running.set(name, { given, ending });
      this.#watch(name, given, ending.signal).catch((error) =>
        this.runtime.log.error(`The beacon ${name} will not run: ${messageOf(error)}`),
      );
    }
  }

  async #watch(name: string, given: Value, ended: AbortSignal): Promise<void> {
    const { runtime } = this;
    const {
      poll,
      interval,
      enabled,
      disable_during_state_run: isShy,
    } = readBeacon(name, given, runtime.tables.beacons());
    let [complaint, wasBusy] = ['', false];
    for (; enabled && !ended.aborted; await pause(Math.max(SHORTEST_INTERVAL_MS, interval * 1000), ended)) {
      try {
        const signals = await poll(runtime);
        const isBusy = isShy && (await isStateRunning(runtime));
        // What the last moments of a run changed is only seen after it.
        if (!isBusy && !wasBusy && !ended.aborted)
          for (const { tag = '', data } of signals) this.#queue.add(`${name}/${tag}`, dict(data));
        [complaint, wasBusy] = ['', isBusy];
      } catch (error) {
        if (complaint !== messageOf(error)) runtime.log.error(`The beacon ${name} failed: ${messageOf(error)}`);
        complaint = messageOf(error);
      }
    }
    poll.close?.();
  }
}
