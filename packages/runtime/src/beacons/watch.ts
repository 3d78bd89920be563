// A beacon looks at the machine at intervals and reports what it sees as events. The kinds of beacon are rows in a
// table. This file polls the configured ones, and `queue.ts` holds their events until the master takes them.
import { pause } from '@muster/protocol';
import { type Dict, dict, equals, messageOf, str, type Value } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { readBeacon } from './beacon.ts';
import { type BeaconOutlet, BeaconQueue } from './queue.ts';

const SHORTEST_INTERVAL_MS = 100;

/** A drift check does not count, since it causes none of the changes that a beacon is to overlook. */
async function isStateRunning({ services }: MinionRuntime): Promise<boolean> {
  return (await services.jobs.running()).some(
    ({ fun, yields }) => !yields && [fun].flat().some((name) => name.startsWith('state.')),
  );
}

type Configured = ReturnType<typeof readBeacon>;

/** Gives a custom beacon a runtime of its own for as long as it runs, so that it can hold up no other's Python. */
export type Isolation = (work: (runtime: MinionRuntime) => Promise<void>) => Promise<void>;

interface Running {
  readonly given: Value;
  /** Of a custom beacon's code, or why the beacon cannot be opened. */
  readonly revision: string | undefined;
  readonly ending: AbortController;
  readonly ended: Promise<void>;
}

/** Polls each beacon at its interval. Their events share one queue, which outlives any change of the beacons. */
export class BeaconWatch {
  readonly #running = new Map<string, Running>();
  readonly #queue: BeaconQueue;

  constructor(
    private readonly runtime: MinionRuntime,
    outlet: BeaconOutlet,
    private readonly isolate: Isolation,
  ) {
    this.#queue = new BeaconQueue(outlet, runtime.log);
  }

  /** A beacon whose settings and code are the same runs on, since it remembers what it has reported and how far it has read. */
  update(beacons: Dict): void {
    const wanted = new Map([...beacons].map(([name, given]) => [str(name), given]));
    wanted.delete('enabled');
    for (const [name, { ending }] of this.#running) {
      if (wanted.has(name)) continue;
      ending.abort();
      this.#running.delete(name);
    }
    for (const [name, given] of wanted) this.#start(name, given);
  }

  /** Resolves when every beacon has released what it holds. */
  async close(): Promise<void> {
    const ends = [...this.#running.values()].map(({ ended }) => ended);
    this.update(new Map());
    await Promise.all(ends);
  }

  #start(name: string, given: Value): void {
    const { tables, log } = this.runtime;
    let beacon: Configured | undefined;
    let revision: string | undefined;
    try {
      beacon = readBeacon(name, given, tables.beacons());
      revision = beacon.revision;
    } catch (error) {
      revision = tables.custom?.problemOf('beacons', name) ?? messageOf(error);
    }
    const before = this.#running.get(name);
    if (before && equals(before.given, given) && before.revision === revision) return;
    before?.ending.abort();
    const ending = new AbortController();
    const run = async (): Promise<void> => {
      if (!beacon) throw new Error(revision);
      if (!beacon.enabled) return;
      const watch = (runtime: MinionRuntime): Promise<void> => this.#watch(name, beacon, runtime, ending.signal);
      if (revision === undefined) return watch(this.runtime);
      // The two may want the same thing, such as a port.
      await before?.ended;
      await this.isolate(watch);
    };
    const ended = run().catch((error) => log.error(`The beacon ${name} will not run: ${messageOf(error)}`));
    this.#running.set(name, { given, revision, ending, ended });
  }

  async #watch(name: string, beacon: Configured, runtime: MinionRuntime, ended: AbortSignal): Promise<void> {
    const { poll, interval, run_once, disable_during_state_run: isShy } = beacon;
    const { log, services } = runtime;
    let [complaint, wasBusy, isValid] = ['', false, false];
    for (; !ended.aborted; await pause(Math.max(SHORTEST_INTERVAL_MS, interval * 1000), ended)) {
      try {
        // As in Salt, it is asked until it agrees, since its answer may depend on the machine.
        const objection: string | undefined = isValid ? undefined : await poll.validate?.(runtime);
        if (objection !== undefined) throw new Error(`its settings are not valid: ${objection}`);
        isValid = true;
        const signals = await poll(runtime);
        const isBusy = isShy && (await isStateRunning(runtime));
        // What the last moments of a run changed is only seen after it.
        const isHeard = !isBusy && !wasBusy && !ended.aborted;
        for (const { tag = '', data } of isHeard ? signals : [])
          this.#queue.add(
            `${name}/${services.secrets.maskText(tag)}`,
            services.secrets.mask(data instanceof Map ? data : dict(data)),
          );
        [complaint, wasBusy] = ['', isBusy];
        if (run_once && isHeard) break;
      } catch (error) {
        if (complaint !== messageOf(error)) log.error(`The beacon ${name} failed: ${messageOf(error)}`);
        complaint = messageOf(error);
      }
    }
    try {
      if (isValid) await poll.close?.(runtime);
    } catch (error) {
      log.error(`The beacon ${name} failed to close: ${messageOf(error)}`);
    }
  }
}
