import { ExecutionError } from '@muster/host';
import { type Dict, isDict, isList, str, t, type Value } from '@muster/values';
import type { Beacon, MinionRuntime } from '../context.ts';
import { flag, seconds } from '../parameters/common.ts';

const COMMON: readonly Value[] = ['interval', 'enabled', 'disable_during_state_run', 'beacon_module', 'run_once'];

export function readBeacon(name: string, given: Value, beacons: ReadonlyMap<string, Beacon>) {
  const parts = isList(given) ? given : [given];
  if (!parts.every(isDict)) throw new ExecutionError('its settings must be a list of dictionaries');
  const settings: Dict = new Map(parts.flatMap((part) => [...part]));
  const common = t
    .record({
      interval: seconds.default(1),
      enabled: flag.default(true),
      disable_during_state_run: flag.default(false),
      run_once: flag.default(false),
      beacon_module: t.text.default(name),
    })
    .read(settings);
  const beacon = beacons.get(common.beacon_module);
  if (!beacon)
    throw new ExecutionError(
      `there is no beacon ${common.beacon_module}, only ${[...beacons.keys()].map(str).join(', ')}. One in _beacons needs saltutil.sync_beacons first`,
    );
  const own = new Map([...settings].filter(([key]) => !COMMON.includes(key)));
  return { ...common, revision: beacon.revision, poll: beacon.open(own, { name, parts }) };
}

/** As `readBeacon`, and a custom beacon judges its own settings too. Gives its complaint. */
export async function complaintOfBeacon(
  runtime: MinionRuntime,
  name: string,
  given: Value,
): Promise<string | undefined> {
  return readBeacon(name, given, runtime.tables.beacons()).poll.validate?.(runtime);
}
