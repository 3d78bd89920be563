import { pause } from '@muster/protocol';
import { OWN_JOB } from './execute.ts';
import type { HeldJobs } from './held-jobs.ts';
import type { Journal } from './journal.ts';
import type { Returns } from './returns.ts';
import type { Turns } from './turns.ts';

/** An adopted process is not our child, so its end can only be polled for. */
const POLL_MS = 100;
const RESTARTED = { why: 'its process ended without a result, and the minion has restarted since it began' };

export interface AdoptionParts {
  readonly journal: Pick<Journal, 'recover' | 'readJob' | 'isRelayed' | 'livingProcess'>;
  readonly jobs: Pick<HeldJobs, 'add'>;
  readonly turns: Pick<Turns, 'occupyUntil'>;
  readonly returns: Pick<Returns, 'collect'>;
}

async function untilEnded(jid: string, journal: AdoptionParts['journal'], signal: AbortSignal): Promise<void> {
  const isRunning = (): boolean => {
    try {
      return journal.livingProcess(jid) !== undefined;
    } catch {
      // A journal that cannot be read does not show that the process has died. The next poll may succeed.
      return true;
    }
  };
  while (isRunning() && !signal.aborted) await pause(POLL_MS, signal);
}

/**
 * Takes up the jobs that an earlier daemon left in the journal. Any of them may have begun, so none is started again:
 * each is reported once it has no living process. All are held by the time this returns, so that the first sign-in
 * lists them.
 */
export function adoptJobs({ journal, jobs, turns, returns }: AdoptionParts, signal: AbortSignal): void {
  for (const jid of journal.recover()) {
    const job = journal.readJob(jid);
    const own = job?.tgt_type === OWN_JOB ? { job } : undefined;
    const pid = journal.livingProcess(jid);
    const forReturners = job?.ret && !journal.isRelayed(jid) ? job : undefined;
    jobs.add(jid, { phase: 'started', pid, journalling: Promise.resolve(), own, forReturners });
    const ended = untilEnded(jid, journal, signal).then(() => {
      if (!signal.aborted) returns.collect(jid, RESTARTED);
    });
    if (pid !== undefined && !job?.yields) turns.occupyUntil(ended);
  }
}
