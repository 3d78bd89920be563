export { LOG_LEVELS, type Logger, type LogLevel, silentLogger } from './log-levels.ts';
export { createLogger, type LoggerOptions } from './logger.ts';
export { loadMasterConfig, type MasterConfig, type MasterPaths, masterPaths } from './master.ts';
export { type MasterAddress, masterAddresses } from './master-address.ts';
export {
  isMasterless,
  loadMinionConfig,
  type MinionConfig,
  type MinionPaths,
  minionConfigFromOpts,
  minionPaths,
  readGrainsFile,
  rememberMinionId,
} from './minion.ts';
export { MASTER_OPTIONS, MINION_OPTIONS } from './options.ts';
export { becomeUser } from './user.ts';
