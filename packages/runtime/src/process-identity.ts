import { readFileSync } from 'node:fs';
import { codeOf } from '@muster/values';

/** In /proc/PID/stat, counted from the state, which follows the program's name. */
const START_TIME_FIELD = 19;

/** A text that differs between any two processes, even if they have the same pid. Undefined if the process has ended. */
export function processIdentityOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (fields[0] === 'Z' || fields[0] === 'X') return undefined;
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()}/${fields[START_TIME_FIELD]}`;
  } catch (error) {
    // Any other failure, such as the descriptor limit, must not pass for a death.
    if (['ENOENT', 'ESRCH'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}
