import {
  type callerMethods,
  funAndArg,
  type JobOrder,
  type JobResult,
  type JobReturn,
  type MinionOutcome,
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
import type { JobRecord, JobWrite, Store, Write } from '../store/store.ts';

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
      job,
      origin,
      targeted: [{ jid: job.jid, id, outcome: 'running', acknowledged: true, settled: false }],
    };
  }

  returnOf(id: string, job: JobOrder, { result, interrupted, masked }: Omit<JobReturn, 'jid'>): Write {
    const { bus } = this;
    const { jid, schedule, metadata } = job;
    const { fun, arg } = funAndArg(job);
    const data = {
      cmd: '_return',
      id,
      ...result,
      return: bus.trimmed(masked ?? result.return),
      jid,
      fun,
      schedule,
      metadata,
    };
    const event = bus.event(tags.jobReturn(jid, id), { ...data, fun_args: arg.length > 0 ? bus.trimmed(arg) : arg });
    return { op: 'result', jid, id, outcome: interrupted ? 'interrupted' : outcomeOf(result), result, event };
  }

  /** Records a job that a minion started by itself. */
  async report(
    id: string,
    {
      call,
      user,
      schedule,
      metadata,
      origin,
      interrupted = false,
      ...jobReturn
    }: ParamsOf<(typeof callerMethods)['job.report']>,
  ): Promise<string> {
    const job = this.newJob({ calls: [call], multi: false, tgt: id, tgt_type: 'glob', user, schedule, metadata });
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
  ): Promise<{ outcomes: MinionOutcome[]; cursor: string; done: boolean }> {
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
