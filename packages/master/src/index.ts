export { restore } from './backup.ts';
export { importFromSalt } from './keys/import.ts';
export { existingKeyChain } from './keys/key-chain.ts';
export { masterIdentity, masterOwnedPaths, type OfflineKeys, openKeys } from './keys/open.ts';
export { type Master, type MasterOptions, startMaster } from './master.ts';
export { builtinRunners } from './runners/table.ts';
export { inspectStore } from './store/inspect.ts';
export { moveStore } from './store/open.ts';
export { runWorker } from './workers/worker-process.ts';
