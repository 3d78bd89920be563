import type { Beacon } from '@muster/runtime';
import { certificateBeacon } from './certificates.ts';
import { inotifyBeacon } from './inotify.ts';
import { journalBeacon } from './journal.ts';
import { logBeacon } from './log.ts';
import { diskBeacon, loadBeacon, memoryBeacon, processBeacon, serviceBeacon } from './resources.ts';
import { statusBeacon } from './status.ts';

export function builtinBeacons(): Beacon[] {
  return [
    { name: 'cert_info', open: certificateBeacon },
    { name: 'diskusage', open: diskBeacon },
    { name: 'inotify', open: inotifyBeacon },
    { name: 'journald', open: journalBeacon },
    { name: 'load', open: loadBeacon },
    { name: 'log', open: logBeacon },
    { name: 'memusage', open: memoryBeacon },
    { name: 'ps', open: processBeacon },
    { name: 'service', open: serviceBeacon },
    { name: 'status', open: statusBeacon },
  ];
}
