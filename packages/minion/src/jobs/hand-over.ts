import { BACKOFF, type JobReturn, pause, retryDelay } from '@muster/protocol';
import type { DaemonCaller } from '../daemon-socket.ts';
import type { Journal } from './journal.ts';

/** How long a job's process waits for a daemon that is restarting. */
export const DAEMON_RESTART_MS = 10_000;

/** The work is done and cannot be done again, so the process stays until its return is on a disk, here or at the master. */
export async function handOver(jobReturn: JobReturn, journal: Journal, daemon: DaemonCaller): Promise<void> {
  for (let failures = 0; ; failures++) {
    const isDone = await journal.recordOwnReturn(jobReturn).then(
      () => true,
      // With its journal gone and no daemon, nobody will ever ask.
      () => daemon.call('job.finish', jobReturn).catch(() => !journal.holds(jobReturn.jid)),
    );
    if (isDone) return;
    await pause(retryDelay(BACKOFF.storage, failures));
  }
}
