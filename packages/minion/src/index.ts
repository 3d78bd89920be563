export { BEACON_ROLE } from './beacon-keeper.ts';
export { runBeaconProcess } from './beacon-process.ts';
export { type CallerOptions, type LocalCaller, openCaller } from './caller.ts';
export { type Minion, type MinionOptions, startMinion } from './daemon.ts';
export { runJobProcess } from './job-process.ts';
export { minionOwnedPaths } from './keys.ts';
export { type LocalParts, localRuntime } from './local-trees.ts';
export type { MasterCaller } from './trees.ts';
