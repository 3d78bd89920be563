import type { Beacon } from '@muster/runtime';
import { inotifyBeacon } from './inotify.ts';
import { logBeacon } from './log.ts';
import { diskBeacon, loadBeacon, memoryBeacon, processBeacon, serviceBeacon } from './resources.ts';

export function builtinBeacons(): Beacon[] {
  return [
    { name: 'diskusage', open: diskBeacon },
    { name: 'inotify', open: inotifyBeacon },
    { name: 'load', open: loadBeacon },
    { name: 'log', open: logBeacon },
    { name: 'memusage', open: memoryBeacon },
    { name: 'ps', open: processBeacon },
    { name: 'service', open: serviceBeacon },
  ];
}
