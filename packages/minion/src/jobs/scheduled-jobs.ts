import type { Logger } from '@muster/config';
import { type JobOrder, type JobReturn, nextJid, type ReturnerChoice } from '@muster/protocol';
import type { Secrets } from '@muster/runtime';
import type { Admission } from './admission.ts';
import { OWN_JOB } from './execute.ts';
import type { HeldJobs } from './held-jobs.ts';

/** So that a schedule cannot fill the disk while the master is away. */
const MOST_KEPT_RETURNS = 10_000;

export type OwnOrder = Pick<JobOrder, 'calls' | 'user' | 'schedule' | 'metadata'> & ReturnerChoice;

export interface ScheduledJobsParts {
  readonly jobs: Pick<HeldJobs, 'size' | 'entries'>;
  readonly admission: Pick<Admission, 'admit'>;
  readonly secrets: Pick<Secrets, 'foundIn'>;
  /** The minion's id at its master, or null if it has no master. */
  readonly reportsAs: string | null;
  readonly log: Logger;
}

/** The jobs that the minion starts itself: those of its schedule, and others such as its start-up states. */
export class ScheduledJobs {
  #lastJid: string | undefined;

  constructor(private readonly parts: ScheduledJobsParts) {}

  /** Resolves when the job has ended. If it is to be reported, its return waits in the journal for the master. */
  run(order: OwnOrder, isReported: boolean): Promise<JobReturn> {
    const { jobs, admission, secrets, reportsAs, log } = this.parts;
    const hasRoom = jobs.size < MOST_KEPT_RETURNS;
    if (isReported && !hasRoom)
      log.warn(`${MOST_KEPT_RETURNS} returns wait for the master, so those of further scheduled jobs are not kept`);
    // The master's ids count up from the start of a millisecond. Ours begin near its end, so that the two never collide.
    this.#lastJid = nextJid(Date.now() + 0.9, this.#lastJid);
    const job = {
      ...order,
      jid: this.#lastJid,
      multi: false,
      // A schedule may come from the pillar. Noted now, since a later daemon may report the job before it has a pillar.
      secrets: secrets.foundIn([order.calls.map(({ arg }) => arg), order.metadata ?? null, order.ret_kwargs ?? null]),
      tgt_type: OWN_JOB,
      tgt: isReported && hasRoom ? reportsAs : null,
    };
    return new Promise((onEnd) => admission.admit(job, { job, onEnd }));
  }

  /** How many runs of this scheduled job an earlier daemon started that have not ended. */
  adoptedRunsOf(schedule: string): number {
    return this.parts.jobs
      .entries()
      .filter(([, { own, phase }]) => phase !== 'finished' && !own?.onEnd && own?.job.schedule === schedule).length;
  }
}
