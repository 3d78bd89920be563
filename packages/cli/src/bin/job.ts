import { BEACON_ROLE, runBeaconProcess, runJobProcess } from '@muster/minion';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
// Exits outright, since a function may have left a timer or a background command behind.
void (process.argv[2] === BEACON_ROLE ? runBeaconProcess() : runJobProcess()).then(() => process.exit(0));
