import { once } from 'node:events';
import { minionConfigFromOpts } from '@muster/config';
import { builtinTables } from '@muster/modules';
import { decode } from '@muster/protocol';
import { BeaconWatch } from '@muster/runtime';
import { type Dict, t } from '@muster/values';
import type { BeaconReport } from './beacon-keeper.ts';
import { daemonCaller } from './daemon-socket.ts';
import { localRuntime } from './local-trees.ts';
import { processLogger } from './process-log.ts';

function report(message: BeaconReport): void {
  process.send?.(message, () => {});
}

function openWatch(opts: Dict, grains: Dict): BeaconWatch {
  const config = minionConfigFromOpts(opts);
  const log = processLogger(config);
  const master = daemonCaller(config, 0);
  return new BeaconWatch(localRuntime({ config, log, grains, master, tables: builtinTables() }), {
    send: (name, data) => master.call('beacon.send', { name, data }),
    // The daemon kills this process to stop it, so it must know what is lost by that.
    onHeldUp: (count) => report({ kind: 'held-up', count }),
  });
}

/** The life of the process that polls the beacons. The daemon sends them again at each change, and it ends with the daemon. */
export async function runBeaconProcess(): Promise<void> {
  let watch: BeaconWatch | undefined;
  process.on('message', (message: Uint8Array) => {
    const { opts, grains, beacons } = t.record({ opts: t.dict, grains: t.dict, beacons: t.dict }).read(decode(message));
    watch ??= openWatch(opts, grains);
    watch.update(beacons);
    report({ kind: 'updated' });
  });
  await once(process, 'disconnect');
}
