import { readFileSync } from 'node:fs';
import { codeOf } from '@muster/values';

/** In /proc/PID/stat, counted from the state, which follows the program's name. */
const START_TIME_FIELD = 19;

/** Tells a living process from any other that has had or will have its number. Nothing for one that has ended. */
export function birthOf(pid: number): string | undefined {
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
