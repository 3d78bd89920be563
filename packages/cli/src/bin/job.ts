import { PROBE_ROLE } from '@muster/custom';
import {
  BEACON_ROLE,
  DEPUTY_ROLE,
  runBeaconProcess,
  runDeputyProcess,
  runJobProcess,
  runProbeProcess,
} from '@muster/minion';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
const roles = new Map([
  [BEACON_ROLE, runBeaconProcess],
  [DEPUTY_ROLE, runDeputyProcess],
  [PROBE_ROLE, runProbeProcess],
]);
const run = roles.get(process.argv[2] ?? '') ?? runJobProcess;
// Exits outright, since a function may have left a timer or a background command behind.
void run().then(() => process.exit(0));
