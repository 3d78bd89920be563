import { PLUGIN_ROLE, PROBE_ROLE } from '@muster/custom';
import {
  BEACON_ROLE,
  COMPARISON_ROLE,
  DEPUTY_ROLE,
  runBeaconProcess,
  runComparisonProcess,
  runDeputyProcess,
  runJobProcess,
  runPluginProcess,
  runProbeProcess,
} from '@muster/minion';
import { ignoreDebuggerSignal } from '../program.ts';
import { ownMaster } from '../worker/own-master.ts';

ignoreDebuggerSignal();

/** Naming a role loads its code, so a job, whose argument is its id, names none. */
function programFor(role = ''): () => Promise<void> {
  if (/^\d+$/.test(role)) return runJobProcess;
  const roles = new Map([
    [BEACON_ROLE, runBeaconProcess],
    [COMPARISON_ROLE, runComparisonProcess],
    [DEPUTY_ROLE, runDeputyProcess],
    [PLUGIN_ROLE, () => runPluginProcess((config) => ownMaster(config, undefined))],
    [PROBE_ROLE, runProbeProcess],
  ]);
  return roles.get(role) ?? runJobProcess;
}

// Exits outright, since a function may have left a timer or a background command behind.
void programFor(process.argv[2])().then(() => process.exit(0));
