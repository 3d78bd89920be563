import type { Logger } from '@muster/config';
import { pause } from '@muster/protocol';
import { type Dict, messageOf } from '@muster/values';
import type { MasterCaller } from '../trees.ts';

/** How long a finished job waits for its last reports, so that their events come before its return's. */
const LAST_REPORTS_MS = 2000;

/** Sends the results of states in order, without ever holding the run up. The return has those that do not get through. */
export function progressReporter(jid: string, master: MasterCaller, log: Logger) {
  let queue: Promise<unknown> = Promise.resolve();
  let [unsent, trouble] = [0, 'The job ended first'];
  const send = async (state: Dict, total: number): Promise<void> => {
    try {
      await master.call('job.progress', { jid, state, total });
      unsent--;
    } catch (error) {
      trouble = messageOf(error);
    }
  };
  return {
    report(state: Dict, total: number): void {
      unsent++;
      queue = queue.then(() => send(state, total));
    },
    async sent(): Promise<void> {
      await Promise.race([queue, pause(LAST_REPORTS_MS)]);
      if (unsent > 0) log.warn({ jid }, `${unsent} progress events may not have reached the master. ${trouble}`);
    },
  };
}
