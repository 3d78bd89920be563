import { PROBE_ROLE } from '@muster/custom';
import { BEACON_ROLE, runBeaconProcess, runJobProcess, runProbeProcess } from '@muster/minion';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
const roles = new Map([
  [BEACON_ROLE, runBeaconProcess],
  [PROBE_ROLE, runProbeProcess],
]);
const run = roles.get(process.argv[2] ?? '') ?? runJobProcess;
// Exits outright, since a function may have left a timer or a background command behind.
void run().then(() => process.exit(0));
