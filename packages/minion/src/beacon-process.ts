import { once } from 'node:events';
import { hasLocalTrees, minionConfigFromOpts } from '@muster/config';
import { type Surroundings, surroundings, withCustomModules } from '@muster/custom';
import { killProcessTree } from '@muster/host';
import { builtinTables } from '@muster/modules';
import { decode, pause } from '@muster/protocol';
import { BeaconWatch } from '@muster/runtime';
import { type Dict, once as onlyOnce, t } from '@muster/values';
import type { BeaconReport } from './beacon-keeper.ts';
import { daemonCaller } from './daemon-socket.ts';
import { endWithParent } from './end-with-parent.ts';
import { type HostedRuntime, hostedRuntime } from './hosted-runtime.ts';
import { localRuntime } from './local-trees.ts';
import { processLogger } from './process-log.ts';

const CLOSING_MS = 2000;

function report(message: BeaconReport): void {
  if (process.connected) process.send?.(message, () => {});
}

interface Watching {
  update(given: Surroundings, beacons: Dict): void;
  close(): Promise<void>;
}

function startWatching(first: Surroundings): Watching {
  const config = minionConfigFromOpts(first.opts);
  const tables = withCustomModules(builtinTables(), config);
  const parts = { log: processLogger(config), master: daemonCaller(config, 0), tables };
  const hosted = new Set<HostedRuntime>();
  // Its thread costs memory, and only the user's code could keep this one from noticing.
  const guard = onlyOnce(() => endWithParent(Number(process.argv[3])));
  let latest = first;
  const watch = new BeaconWatch(
    localRuntime({ ...parts, config, grains: first.grains ?? new Map() }),
    {
      send: (name, data) => parts.master.call('beacon.send', { name, data }),
      // The daemon kills this process to stop it, so it must know what is lost by that.
      onHeldUp: (count) => report({ kind: 'held-up', count }),
    },
    async (work) => {
      guard();
      // Before the first pillar has come, the beacon begins without one.
      const none = hasLocalTrees(config) ? undefined : { pillar: new Map(), secrets: [], options: new Map() };
      const own = await hostedRuntime({ ...latest, pillar: latest.pillar ?? none }, parts);
      hosted.add(own);
      await work(own.runtime).finally(() => {
        hosted.delete(own);
        tables.release(own.runtime);
      });
    },
  );
  return {
    update(given, beacons) {
      latest = given;
      for (const each of hosted) each.update(given);
      tables.custom?.reload();
      watch.update(beacons);
    },
    close: () => watch.close(),
  };
}

/** The life of the process that polls the beacons. The daemon sends them again at each change, and it ends with the daemon. */
export async function runBeaconProcess(): Promise<void> {
  let watching: Watching | undefined;
  process.on('message', (message: Uint8Array) => {
    const given = t.record({ surroundings, beacons: t.dict }).read(decode(message));
    watching ??= startWatching(given.surroundings);
    watching.update(given.surroundings, given.beacons);
    report({ kind: 'updated' });
  });
  await once(process, 'disconnect');
  await Promise.race([watching?.close(), pause(CLOSING_MS)]);
  killProcessTree(process.pid, 'SIGKILL');
}
