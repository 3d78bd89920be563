import { createLogger, type Logger, type MinionConfig } from '@muster/config';

/** For a process that the daemon starts, which has no terminal. */
export function processLogger(config: MinionConfig): Logger {
  return createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
}

/** For a process whose parent keeps the log. */
export function forwardingLogger(send: (message: { log: { level: string; message: string } }) => void): Logger {
  const at =
    (level: keyof Logger) =>
    (first: string | object, message = ''): void =>
      send({ log: { level, message: typeof first === 'string' ? first : message } });
  return { trace() {}, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), fatal: at('fatal') };
}
