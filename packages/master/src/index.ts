// This package is the master. `parts.ts` builds it, and only then `serving.ts` opens its ports. Minions connect through
// `link/`, and local clients through `control.ts`. Whatever has to outlast a restart, such as keys, presence, jobs and
// events, is written to `store/`, which is SQLite for one master and PostgreSQL for a cluster. Templates are never
// rendered in this process: `workers/` hands them to others, so that heartbeats do not wait for them.
export { restore } from './backup.ts';
export { importFromSalt } from './keys/import.ts';
export { existingKeyChain } from './keys/key-chain.ts';
export { masterIdentity, masterOwnedPaths, type OfflineKeys, openKeys } from './keys/open.ts';
export { type Master, type MasterOptions, startMaster } from './master.ts';
export { prepare } from './pillar/prepared.ts';
export { renderReactions } from './reactor/render.ts';
export { builtinRunners } from './runners/table.ts';
export { inspectStore } from './store/inspect.ts';
export { moveStore } from './store/open.ts';
export { workerTask } from './workers/messages.ts';
