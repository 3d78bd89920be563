// The master and the observer stand for machines of their own, but share the processors with every minion's jobs. Linux
// gives each job's session an equal share, which under load leaves a master as little as 1% of a core for seconds on end.
import { spawnSync } from 'node:child_process';

/** Only the main thread is preferred, and not what it starts. */
const POLICY = ['--reset-on-fork', '--rr'];
const isAllowed = spawnSync('chrt', [...POLICY, '1', 'true']).status === 0;

export const preferredProgram = (program) => (isAllowed ? ['chrt', ...POLICY, '1', ...program] : program);

export function preferThisProcess() {
  if (isAllowed) spawnSync('chrt', [...POLICY, '--pid', '1', `${process.pid}`]);
  else console.log('Real-time priority is not allowed here, so a heavy load may starve the master and fail the times');
}
