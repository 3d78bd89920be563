import { once } from 'node:events';
import { createLogger, minionConfigFromOpts } from '@muster/config';
import { builtinFunctions, watchBeacons } from '@muster/modules';
import { decode } from '@muster/protocol';
import { t } from '@muster/values';
import { daemonCaller } from './daemon-socket.ts';
import { localRuntime } from './local-trees.ts';

/** The life of the process that polls the beacons. It ends with the daemon. */
export async function runBeaconProcess(): Promise<void> {
  const disconnected = once(process, 'disconnect');
  const [message] = await once(process, 'message');
  const { opts, grains, beacons } = t.record({ opts: t.dict, grains: t.dict, beacons: t.dict }).read(decode(message));
  const config = minionConfigFromOpts(opts);
  const log = createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
  const master = daemonCaller(config, 0);
  watchBeacons(localRuntime({ config, log, grains, master, functions: builtinFunctions() }), beacons, {
    send: (name, data) => master.call('beacon.send', { name, data }),
    // The daemon kills this process to stop it, so it must know what is lost by that.
    onHeldUp: (count) => process.send?.(count, () => {}),
  });
  await disconnected;
}
