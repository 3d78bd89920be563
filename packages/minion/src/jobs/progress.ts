import { pause } from '@muster/protocol';
import type { Dict } from '@muster/values';
import type { MasterCaller } from '../trees.ts';

/** How long a finished job waits for its last reports, so that their events come before its return's. */
const LAST_REPORTS_MS = 2000;

/** Sends the results of states in order, without ever holding the run up. After a failure it sends no more. */
export function progressReporter(jid: string, master: MasterCaller) {
  let queue: Promise<unknown> = Promise.resolve();
  return {
    report(state: Dict, total: number): void {
      queue = queue.then(() => master.call('job.progress', { jid, state, total }));
      queue.catch(() => {});
    },
    sent: (): Promise<unknown> => Promise.race([queue.catch(() => {}), pause(LAST_REPORTS_MS)]),
  };
}
