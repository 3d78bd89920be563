import type { Logger } from '@muster/config';
import type { CompiledPillar, JobOrder, Refusal } from '@muster/protocol';
import { messageOf } from '@muster/values';
import { failure } from './execute.ts';
import type { HeldJob, HeldJobs } from './held-jobs.ts';
import type { Journal } from './journal.ts';
import { interruption, type Returns } from './returns.ts';
import type { Spawner } from './spawning.ts';
import type { Lane, Turns } from './turns.ts';

type Condition = NonNullable<JobOrder['condition']>;

export interface AdmissionParts {
  readonly jobs: HeldJobs;
  readonly journal: Pick<Journal, 'recordReturn' | 'forget'>;
  readonly turns: Pick<Turns, 'take'>;
  readonly spawner: Pick<Spawner, 'runInline' | 'runInProcess'>;
  readonly returns: Pick<Returns, 'finish'>;
  readonly log: Logger;
  laneOf(job: JobOrder): Lane;
  /** Waits for the first pillar. Nothing for a minion with trees of its own. */
  pillar(isOwnJob: boolean): Promise<CompiledPillar | undefined>;
  refusalOf(condition: Condition): Promise<Refusal | undefined>;
}

/** Takes a job from its arrival to its start: checks its target, waits for its turn, and writes it to the journal. */
export class Admission {
  /** Once `stopping` has aborted, no further job starts. */
  constructor(
    private readonly parts: AdmissionParts,
    private readonly stopping: AbortSignal,
  ) {}

  /** A job from the master. A second copy of it is ignored. */
  take(job: JobOrder): void {
    if (!this.parts.jobs.hasSeen(job.jid)) this.admit(job);
  }

  admit(job: JobOrder, own?: HeldJob['own']): void {
    const { jobs, returns, log } = this.parts;
    const { jid } = job;
    const held: HeldJob = { phase: 'waiting', order: job, own, forReturners: job.ret ? job : undefined };
    jobs.add(jid, held);
    this.#run(job, held).catch((error) => {
      if (held.phase === 'withdrawn') return;
      log.error({ jid }, `Refused a job: ${messageOf(error)}`);
      const result = failure(`The minion did not run the job: ${messageOf(error)}`);
      returns.finish({ jid, interrupted: false, result, masked: undefined });
    });
    // A job that has nothing to wait for is being journalled by then, and so is not reported as queued.
    setImmediate(() => held.phase === 'waiting' && !held.journalling && jobs.acknowledge(jid, held));
  }

  isWaiting(jid: string): boolean {
    return this.parts.jobs.get(jid)?.phase === 'waiting';
  }

  /** Ends one job that has not started, or all of them, so that it never will. Gives their ids. */
  async withdraw(jid: string | undefined): Promise<string[]> {
    const { jobs, journal, returns } = this.parts;
    const chosen = jobs.entries().filter(([each, { phase, order }]) => {
      if (phase !== 'waiting' || !order) return false;
      return jid === undefined ? this.parts.laneOf(order) !== 'urgent' : each === jid;
    });
    for (const [, held] of chosen) held.phase = 'withdrawn';
    for (const [each, held] of chosen) {
      const jobReturn = interruption(each, { why: 'it was killed while it waited for its turn, and never started' });
      // Otherwise the master would send it again after a restart.
      await jobs
        .writeToJournal(held)
        .then(() => journal.recordReturn(jobReturn))
        .catch(() => {});
      returns.finish(jobReturn);
    }
    return chosen.map(([each]) => each);
  }

  async #run(job: JobOrder, held: HeldJob): Promise<void> {
    const { jobs, journal, turns, spawner } = this.parts;
    const lane = this.parts.laneOf(job);
    // Asked again after every wait, and with no wait between the last answer and the start.
    const isWanted = (): boolean => held.phase === 'waiting' && !this.stopping.aborted;
    // The master can send its own jobs again, but would never hear of this one if the daemon ended.
    if (held.own) await jobs.writeToJournal(held);
    if (job.condition && !(await this.#checkTarget(job, job.condition))) return;
    await turns.take(lane, job, async (hasWaited) => {
      // A ping must not wait for a slow pillar.
      const pillar = lane === 'quick' ? undefined : await this.parts.pillar(held.own !== undefined);
      if (hasWaited && job.condition && isWanted()) await this.#checkTarget(job, job.condition);
      if (!isWanted()) return;
      if (lane === 'quick' || lane === 'pillar') return spawner.runInline(job, held, lane === 'pillar');
      await jobs.writeToJournal(held);
      if (isWanted()) await spawner.runInProcess(job, held, pillar);
      // The daemon is stopping. Without its file the job is not taken for one that began, and may be sent again.
      else if (held.phase === 'waiting' && !held.own) journal.forget(job.jid);
    });
  }

  /** Whether the job's target holds by this minion's own data. If it does not, the job is ended as refused. */
  async #checkTarget({ jid }: JobOrder, condition: Condition): Promise<boolean> {
    const { returns, log } = this.parts;
    const refused = await this.parts.refusalOf(condition);
    if (!refused) return true;
    const why = `this minion's own grains and pillar ${refused === 'undecided' ? 'cannot confirm' : 'contradict'} its target`;
    log.warn({ jid }, `Refused a job, since ${why}`);
    returns.finish({ jid, interrupted: false, refused, result: failure(`The job did not run, since ${why}`) });
    return false;
  }
}
