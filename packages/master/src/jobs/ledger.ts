import {
  type callerMethods,
  funAndArg,
  type JobResult,
  type JobReturn,
  nextJid,
  nextJidOfSeat,
  type Outcome,
  type ParamsOf,
  type StoredJob,
  tags,
} from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { LongPoll } from '../store/long-poll.ts';
import type { JobRecord, JobWrite, Store, StoredOutcome, Write } from '../store/store.ts';
import { maskOf, shownJob, withoutSecrets } from './masking.ts';

export function outcomeOf(result: JobResult): Outcome {
  return result.retcode === 0 && result.success ? 'returned' : 'failed';
}

/** Gives jobs their ids, and writes and reads their results. */
export class JobLedger {
  constructor(
    private readonly store: Store,
    private readonly poll: LongPoll,
    private readonly bus: EventBus,
    private readonly clock: Clock,
    private lastJid: string | undefined,
  ) {}

  newJob(order: Omit<StoredJob, 'jid'>, deliverWithinMs = 0): JobRecord {
    const createdAt = this.clock.wall();
    const { cluster } = this.store;
    this.lastJid = cluster ? nextJidOfSeat(cluster.seat, createdAt, this.lastJid) : nextJid(createdAt, this.lastJid);
    return { jid: this.lastJid, ...order, createdAt, deliverWithinMs };
  }

  /** The write for a job that has one executor and needs no delivery. */
  startedBy(id: string, job: JobRecord, origin?: string): JobWrite {
    return {
      op: 'job',
      job: withoutSecrets(job),
      origin,
      targeted: [{ jid: job.jid, id, outcome: 'running', acknowledged: true, settled: false }],
    };
  }

  /** The minion has hidden what only it knows to be secret. The job's own secrets are hidden here, for any minion. */
  returnOf(id: string, job: JobRecord, { result, interrupted, masked }: Omit<JobReturn, 'jid'>): Write {
    const { bus } = this;
    const shown = shownJob(job);
    const { jid, schedule, metadata } = shown;
    const { fun, arg } = funAndArg(shown);
    const shownReturn = maskOf(job).returned(masked ?? result.return);
    const data = { cmd: '_return', id, ...result, return: bus.trimmed(shownReturn), jid, fun, schedule, metadata };
    const event = bus.event(tags.jobReturn(jid, id), { ...data, fun_args: arg.length > 0 ? bus.trimmed(arg) : arg });
    const stored = Object.is(shownReturn, result.return) ? result : { ...result, masked: shownReturn };
    return { op: 'result', jid, id, outcome: interrupted ? 'interrupted' : outcomeOf(result), result: stored, event };
  }

  /** Records a job that a minion started by itself. */
  async report(
    id: string,
    {
      call,
      user,
      schedule,
      metadata,
      secrets,
      origin,
      interrupted = false,
      ...jobReturn
    }: ParamsOf<(typeof callerMethods)['job.report']>,
  ): Promise<string> {
    const job = this.newJob({
      calls: [call],
      multi: false,
      tgt: id,
      tgt_type: 'glob',
      user,
      schedule,
      metadata,
      secrets,
    });
    await this.store.write([
      this.startedBy(id, job, origin && `${origin} ${id}`),
      this.returnOf(id, job, { ...jobReturn, interrupted }),
    ]);
    return job.jid;
  }

  async read(
    jid: string,
    since: string | undefined,
    signal: AbortSignal,
  ): Promise<{ outcomes: StoredOutcome[]; cursor: string; done: boolean }> {
    const readOn = async () => {
      const { outcomes, cursor, more, open } = await this.store.outcomesAfter(jid, since);
      const done = !more && !open;
      if (done && outcomes.length === 0 && !(await this.store.job(jid))) {
        throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
      }
      return { page: { outcomes, cursor, done }, ready: done || outcomes.length > 0 };
    };
    return this.poll.until(readOn, ({ jids }) => jids.has(jid), signal);
  }
}
