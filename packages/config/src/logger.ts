import { createRequire } from 'node:module';
import { isDict, MusterError, messageOf, once, repr } from '@muster/values';
import type pino from 'pino';
import { LogFile } from './log-file.ts';
import { LOG_LEVELS, type Logger, type LogLevel, logLevelNamed, type Severity } from './log-levels.ts';
import { readableLine } from './log-line.ts';

export interface LoggerOptions {
  /** One of `LOG_LEVELS`, for standard error. */
  readonly level: string;
  readonly file?: string;
  /** The same as `level` by default. */
  readonly fileLevel?: string;
  /** Stands in for standard error. */
  readonly stream?: { readonly isTTY?: boolean; write(line: string): unknown };
}

export interface ReopeningLogger extends Logger {
  /** Opens the log file anew, if it has been rotated. */
  readonly reopen: () => void;
}

interface Sink {
  readonly threshold: number;
  readonly logger: () => pino.Logger;
}

const LEVEL_OF: Readonly<Record<Severity, LogLevel>> = {
  trace: 'trace',
  debug: 'debug',
  info: 'info',
  warn: 'warning',
  error: 'error',
  fatal: 'critical',
};
/** What every line has. A field of the same name would hide it. */
const RESERVED_FIELDS = ['level', 'time', 'pid', 'msg'];

/** Most commands log nothing, and should not pay for loading pino. */
function loadPino(): typeof pino {
  try {
    return createRequire(import.meta.url)('pino');
  } catch {
    // A bundle has no module URL, and has pino inside it.
    return require('pino');
  }
}

function rank(name: string): number {
  const level = logLevelNamed(name);
  if (level !== undefined) return LOG_LEVELS.indexOf(level);
  throw new MusterError('INVALID_CONFIG', `The log level must be one of ${LOG_LEVELS.join(', ')}, not ${repr(name)}`);
}

function loggable(fields: object): Record<string, unknown> {
  const entries = Object.entries(fields).map(([name, value]) => {
    const isHiddenFromJson = isDict(value) || value instanceof Uint8Array;
    const shown = isHiddenFromJson ? repr(value) : value instanceof Error && name !== 'err' ? value.message : value;
    return [RESERVED_FIELDS.includes(name) ? `${name}_` : name, shown];
  });
  return Object.fromEntries(entries);
}

function sink(level: string, write: (line: string) => void): Sink {
  const logger = once(() => {
    const create = loadPino();
    const formatters = { level: (label: string) => ({ level: LEVEL_OF[label as Severity] }), log: loggable };
    const timestamp = create.stdTimeFunctions.isoTime;
    return create({ level: 'trace', base: { pid: process.pid }, timestamp, formatters }, { write });
  });
  return { threshold: rank(level), logger };
}

/** A daemon must outlive whatever was reading its standard error. */
function lastingStderr(): NodeJS.WriteStream {
  return process.stderr.on('error', () => {});
}

/** Logs to standard error, as text on a terminal and JSON otherwise, and as JSON to a file. */
export function createLogger({ level, file, fileLevel = level, stream }: LoggerOptions): ReopeningLogger {
  const output = once(() => stream ?? lastingStderr());
  const screen = sink(level, (line) => output().write(output().isTTY ? readableLine(line) : line));
  const sinks = [screen];
  let reopen = (): void => {};
  if (file !== undefined && rank(fileLevel) < rank('quiet')) {
    const logFile = new LogFile(file, (error) => {
      if (screen.threshold <= rank('warning')) screen.logger().warn(`Cannot log to ${file}: ${messageOf(error)}`);
    });
    sinks.push(sink(fileLevel, (line) => logFile.write(line)));
    reopen = () => logFile.reopen();
  }
  function method(severity: Severity): Logger[Severity] {
    const listening = sinks.filter(({ threshold }) => threshold <= rank(LEVEL_OF[severity]));
    return (first: object | string, message?: string) => {
      for (const { logger } of listening) {
        if (typeof first === 'string') logger()[severity](first);
        else logger()[severity](first, message);
      }
    };
  }
  return {
    trace: method('trace'),
    debug: method('debug'),
    info: method('info'),
    warn: method('warn'),
    error: method('error'),
    fatal: method('fatal'),
    reopen,
  };
}
