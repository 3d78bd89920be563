interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

export type Severity = 'trace' | 'debug' | 'info' | 'warn' | 'error' | 'fatal';
export type Logger = Readonly<Record<Severity, LogMethod>>;

/** Salt's names, from the most to the least talkative. */
export const LOG_LEVELS = [
  'all',
  'garbage',
  'trace',
  'debug',
  'profile',
  'info',
  'warning',
  'error',
  'critical',
  'quiet',
] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** The level that a name stands for, in any case. `warn` is an old spelling that Salt still takes. */
export function logLevelNamed(name: string): LogLevel | undefined {
  const wanted = name.toLowerCase();
  return wanted === 'warn' ? 'warning' : LOG_LEVELS.find((level) => level === wanted);
}

function ignore(): void {}

export const silentLogger: Logger = {
  trace: ignore,
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  fatal: ignore,
};
