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

/** Naming a role loads its code, so a job, whose argument is its id, names none. */
function programFor(role = ''): () => Promise<void> {
  if (/^\d+$/.test(role)) return runJobProcess;
  const roles = new Map([
    [BEACON_ROLE, runBeaconProcess],
    [DEPUTY_ROLE, runDeputyProcess],
    [PROBE_ROLE, runProbeProcess],
  ]);
  return roles.get(role) ?? runJobProcess;
}

// Exits outright, since a function may have left a timer or a background command behind.
void programFor(process.argv[2])().then(() => process.exit(0));
