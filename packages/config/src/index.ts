// This package turns Salt's configuration files into a typed configuration for a master or a minion. `settings.ts`
// reads the files and their includes, `sdb/` replaces references to values that are kept elsewhere, and `resolve.ts`
// checks and converts each option by the schemas in `*-options.ts`. `salt-keys/` decides what happens to the options that
// only Salt has. The package also holds the logger, and the change to the configured user.
export { API_CLIENTS, API_SERVER_OPTIONS, type ApiClient, type ApiServerOptions } from './api-options.ts';
export { readConfigFile } from './file.ts';
export { findPaths, withHome } from './find-paths.ts';
export { createFolders } from './folders.ts';
export {
  allPillarRemotes,
  backendName,
  extPillarEntries,
  type GitfsRemote,
  type GitOptions,
  type GitRemote,
  gitfsRemotes,
  type PillarRemote,
  pillarRemotes,
} from './git-options.ts';
export { kind as optionKind } from './kinds.ts';
export { LOG_LEVELS, type Logger, type LogLevel, silentLogger } from './log-levels.ts';
export { createLogger, type LoggerOptions } from './logger.ts';
export { LossLog } from './loss-log.ts';
export {
  admitsUsers,
  listeningHost,
  loadClientConfig,
  loadMasterConfig,
  type MasterConfig,
  type MasterPaths,
  masterPaths,
} from './master.ts';
export { type MasterAddress, masterAddresses, splitAddress } from './master-address.ts';
export { MASTER_OPTIONS } from './master-options.ts';
export {
  hasLocalTrees,
  isMasterless,
  loadMinionConfig,
  type MinionConfig,
  type MinionPaths,
  minionConfigFromOpts,
  minionPaths,
  readGrainsFile,
  rememberMinionId,
  withOptions,
} from './minion.ts';
export { MINION_OPTIONS } from './minion-options.ts';
export {
  MOVE_NUMBER,
  MOVE_RECORD_VERSION,
  type MoveRecord,
  masterChoiceIn,
  moveRecordPath,
  optionsInForce,
  readMoveRecord,
} from './move-record.ts';
export * from './own-environment.ts';
export {
  type DataKind,
  type EngineEntry,
  engineEntries,
  type PluginKind,
  pluginFiles,
  returnersIn,
} from './plugins.ts';
export { defaultTreeOptions } from './resolve.ts';
export { isBarredRunner, isListed, refuseBarredRunner } from './restriction-options.ts';
export { type DataUse, pillarUses, sdbUses } from './salt-keys/data-sources.ts';
export { topsModulePath } from './salt-keys/extensions.ts';
export { HARMLESS, HARMLESS_API_KEYS } from './salt-keys/harmless.ts';
export { automationUses, isBuiltIntoMaster, type PluginUse, pluginUses } from './salt-keys/plugins.ts';
export { REFUSED_API_KEYS, REFUSED_JOB_KEYS, refusedKeys } from './salt-keys/refused.ts';
export { namesIn, VERDICTS } from './salt-keys/sort.ts';
export { refusalOfJob, SUPPORTED } from './salt-keys/values.ts';
export type { Fetched } from './sdb/drivers.ts';
export { isSdbReference, Sdb, type SdbTarget } from './sdb/sdb.ts';
export {
  hasReferences,
  MASK,
  maskedOptions,
  publicOptions,
  scheduleSecrets,
  secretTextsIn,
  vaultSecrets,
} from './secret-options.ts';
export { mainFilePath, type Role, readSettings } from './settings.ts';
export type { TreeOptions } from './tree-options.ts';
export { becomeUser } from './user.ts';
export { type VaultSettings, vaultSettings } from './vault-settings.ts';
export { MUSTER_VERSION, SALT_VERSION } from './version.ts';
