// This package is the minion: the daemon, the processes that it starts for jobs and beacons, and the minion inside
// `salt-call`. `daemon.ts` builds the daemon from `link/`, which keeps a session with the master, `jobs/`, which runs
// each job at most once, and `automation.ts`, which runs the schedule and the beacons. The daemon itself renders
// nothing and runs only quick functions. Any other job gets a process of its own, which outlives the daemon: a small
// supervisor for a plain command, and otherwise Node, which reaches the master through the daemon's local socket.
export { PLUGIN_ROLE, PROBE_ROLE } from '@muster/custom';
export { BEACON_ROLE } from './beacon-keeper.ts';
export { runBeaconProcess } from './beacon-process.ts';
export { type CallerOptions, type LocalCaller, openCaller } from './caller.ts';
export { runComparisonProcess } from './comparison/process.ts';
export { COMPARISON_ROLE } from './comparison/role.ts';
export { type Minion, type MinionOptions, startMinion } from './daemon.ts';
export { daemonCaller, minionEvents } from './daemon-socket.ts';
export { runDeputyProcess } from './deputy-process.ts';
export { runJobProcess } from './job-process.ts';
export { DEPUTY_ROLE } from './jobs/deputy-note.ts';
export { existingMinionIdentity, minionIdentity, minionOwnedPaths } from './keys.ts';
export { signInAsCaller } from './link/caller-session.ts';
export { signInAsInvited } from './link/invited.ts';
export { findRoute, hostAndPort, type Route } from './link/route.ts';
export { greetsAsPublisher, type Trial, trySignIn } from './link/trial.ts';
export { type LocalParts, localRuntime } from './local-trees.ts';
export { knownMasterKey } from './master-key.ts';
export { runPluginProcess } from './plugin-process.ts';
export { runProbeProcess } from './probe-process.ts';
export { forwardingLogger } from './process-log.ts';
export { allowSockets, type SwarmMinion, startSwarmMinion } from './swarm-minion.ts';
export type { MasterCaller } from './trees.ts';
