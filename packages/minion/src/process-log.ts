import { createLogger, type Logger, type MinionConfig } from '@muster/config';

/** For a process that the daemon starts, which has no terminal. */
export function processLogger(config: MinionConfig): Logger {
  return createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
}
