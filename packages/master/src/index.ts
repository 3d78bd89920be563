export { masterIdentity, masterOwnedPaths, type OfflineKeys, openKeys } from './keys/open.ts';
export { type Master, type MasterOptions, startMaster } from './master.ts';
