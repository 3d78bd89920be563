export { restore } from './backup.ts';
export { importSaltKeys } from './keys/import.ts';
export { masterIdentity, masterOwnedPaths, type OfflineKeys, openKeys } from './keys/open.ts';
export { type Master, type MasterOptions, startMaster } from './master.ts';
export { moveStore } from './store/open.ts';
export { runWorker } from './workers/worker-process.ts';
