import { complaintOf, ExecutionError, tryTool } from '@muster/host';
import type { Returner } from '@muster/runtime';
import { str, t } from '@muster/values';
import { lineReturner } from './line-returner.ts';

const LEVELS = 'EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG';
const FACILITIES = `KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP
  LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7`;
const OPTIONS = 'PID CONS NDELAY ODELAY NOWAIT PERROR';
/** Well under what the kernel takes in one datagram by default. A longer line goes as several messages. */
const MESSAGE_BYTES = 128 * 1024;

const constant = (names: string) => t.oneOf(names.split(/\s+/).map((name) => `LOG_${name}`));
const wordOf = (name: string): string => name.slice('LOG_'.length).toLowerCase();

/** Node has no datagram sockets of the Unix kind, so this goes through `logger`. */
export function syslogReturner(): Returner {
  return lineReturner({
    name: 'syslog',
    where: 'to syslog',
    settings: {
      level: constant(LEVELS).default('LOG_INFO'),
      facility: constant(FACILITIES).default('LOG_USER'),
      tag: t.string.refined('up to 32 characters', (tag) => (/^[^\0\n]{1,32}$/.test(tag) ? tag : undefined)).optional(),
      options: t.list(constant(OPTIONS)).default([]),
      socket: t.string.default('/dev/log'),
    },
    async write(runtime, { level, facility, tag, options, socket }, lines) {
      const argv = [
        'logger',
        `--socket=${socket}`,
        '--socket-errors=on',
        `--size=${MESSAGE_BYTES}`,
        `--priority=${wordOf(facility)}.${wordOf(level)}`,
        `--tag=${tag ?? str(runtime.config.opts.get('__cli') ?? 'salt-master')}`,
        ...(options.includes('LOG_PID') ? ['--id'] : []),
      ];
      const result = await tryTool({ ...runtime, isQuiet: true }, argv, { stdin: lines });
      // It exits with 0 after a message that it could not send.
      if (result.retcode !== 0 || result.stderr) throw new ExecutionError(complaintOf(result));
    },
  });
}
