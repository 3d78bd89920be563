import { MASK } from '@muster/config';
import {
  type callerMethods,
  callOf,
  type JobReturn,
  nextJid,
  nextJidOfMember,
  type ParamsOf,
  type StoredJob,
  secondOf,
} from '@muster/protocol';
import { dict, MusterError } from '@muster/values';
import { jobRow } from '../audit/entries.ts';
import type { Clock } from '../clock.ts';
import type { DriftRecorder } from '../drift/recorder.ts';
import type { EventBus } from '../events/bus.ts';
import type { LongPoll } from '../store/long-poll.ts';
import { decodedOutcome } from '../store/sql-store.ts';
import type { AuditRow, EncodedOutcome, JobRecord, JobWrite, Store, StoredOutcome, Write } from '../store/store.ts';
import { withoutSecrets } from './masking.ts';
import { Reports } from './reports.ts';
import { type Ending, ReturnWrites } from './return-writes.ts';

/** Stands for the function and the user of a job that nobody can describe. */
const UNKNOWN = 'unknown';

export interface Page<Outcome> {
  readonly outcomes: Outcome[];
  readonly cursor: string;
  readonly done: boolean;
}

/** Gives jobs their ids, and writes and reads their results. */
export class JobLedger {
  readonly #reports: Reports;
  readonly #returnWrites = new WeakMap<JobRecord, ReturnWrites>();

  constructor(
    private readonly store: Store,
    private readonly poll: LongPoll,
    private readonly bus: EventBus,
    private readonly clock: Clock,
    private readonly drift: Pick<DriftRecorder, 'updateFor'>,
    private lastJid: string | undefined,
  ) {
    this.#reports = new Reports(store);
  }

  newJob(order: Omit<StoredJob, 'jid'>, deliverWithinMs = 0): JobRecord {
    const createdAt = this.clock.wall();
    const { cluster } = this.store;
    this.lastJid = cluster
      ? nextJidOfMember(cluster.memberId, createdAt, this.lastJid)
      : nextJid(createdAt, this.lastJid);
    return { jid: this.lastJid, ...order, createdAt, deliverWithinMs };
  }

  /** The write for a job that has one executor and needs no delivery. */
  startedBy(id: string, job: JobRecord, audit: AuditRow | undefined, origin?: string): JobWrite {
    return {
      op: 'job',
      job: withoutSecrets(job),
      origin,
      audit,
      targeted: [{ jid: job.jid, id, outcome: 'running', acknowledged: true, settled: false }],
    };
  }

  returnOf(id: string, job: JobRecord, ending: Ending): Write {
    let writes = this.#returnWrites.get(job);
    if (!writes) {
      writes = new ReturnWrites(job, this.bus, this.drift);
      this.#returnWrites.set(job, writes);
    }
    return writes.of(id, ending);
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
      cause,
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
      cause,
    });
    return this.#record(id, job, { ...jobReturn, interrupted }, origin);
  }

  /**
   * Takes the return of a job that this master is not following, and says what became of it. The store notes which
   * minions owe a return for longer than it keeps the job, so one that is owed is told from one that comes again.
   */
  async takeLate(id: string, jobReturn: JobReturn, beforeReport: () => void): Promise<'stored' | 'repeated'> {
    const { store, clock } = this;
    const { jid, recalled } = jobReturn;
    const stored = await store.job(jid);
    if (stored && !stored.recalled) {
      // The plan has been shown without this dry run, so it must not count as a part of it.
      const isUnseen = stored.plan && (await store.outcomeCounts(jid, id)).has('lost');
      const result = isUnseen ? { ...jobReturn.result, retcode: 1, success: false } : jobReturn.result;
      await store.write([this.returnOf(id, stored, { ...jobReturn, result })]);
      return 'stored';
    }
    const { calls = [callOf(UNKNOWN)], user = UNKNOWN, secrets } = recalled ?? {};
    const multi = recalled?.calls !== undefined && recalled.multi;
    const order = { calls, multi, user, secrets, tgt: id, tgt_type: 'glob', recalled: true };
    // Nothing tells which parts of an unknown function's return are secret.
    const ending = recalled?.calls ? jobReturn : { ...jobReturn, masked: MASK };
    if ((await store.outcomeCounts(jid, id)).size > 0) {
      const job = { ...order, jid, createdAt: Math.min(secondOf(jid), clock.wall()), deliverWithinMs: 0 };
      await store.write([this.returnOf(id, job, ending)]);
      return 'stored';
    }
    if (recalled?.store === store.id) return 'repeated';
    // Nothing shows that a master has given out this id, so the return gets one that cannot be another's.
    beforeReport();
    await this.#record(id, this.newJob({ ...order, metadata: dict({ original_jid: jid }) }), ending, jid);
    return 'stored';
  }

  /** Gives the job's id, which is that of the first report if this one repeats it. */
  async #record(id: string, job: JobRecord, ending: Ending, ownJid: string | undefined): Promise<string> {
    const origin = ownJid && `${ownJid} ${id}`;
    // A schedule's runs would crowd out what people have run with salt-call.
    const audit = job.schedule === undefined ? jobRow('call', job, `minion ${id}`, [id]) : undefined;
    const writes = [this.startedBy(id, job, audit, origin), this.returnOf(id, job, { ...ending, ownJid })];
    await (ownJid ? this.#reports.writeOnce(id, ownJid, writes) : this.store.write(writes));
    return (origin && (await this.store.jidOf(origin))) || job.jid;
  }

  async read(jid: string, since: string | undefined, signal: AbortSignal): Promise<Page<StoredOutcome>> {
    const page = await this.readEncoded(jid, since, signal);
    return { ...page, outcomes: page.outcomes.map(decodedOutcome) };
  }

  /** A job's outcomes as they change, from the beginning, until none is open or the signal aborts. */
  async *follow(jid: string, signal?: AbortSignal): AsyncGenerator<StoredOutcome[]> {
    for await (const outcomes of this.followEncoded(jid, signal)) yield outcomes.map(decodedOutcome);
  }

  async *followEncoded(jid: string, signal = new AbortController().signal): AsyncGenerator<EncodedOutcome[]> {
    for (let cursor: string | undefined, done = false; !done && !signal.aborted; ) {
      const page = await this.readEncoded(jid, cursor, signal);
      yield page.outcomes;
      ({ cursor, done } = page);
    }
  }

  /** Waits for outcomes that changed after `since`. */
  async readEncoded(jid: string, since: string | undefined, signal: AbortSignal): Promise<Page<EncodedOutcome>> {
    const readOn = async (maxBytes?: number) => {
      const { outcomes, cursor, more, open } = await this.store.encodedOutcomesAfter(jid, since, maxBytes);
      const done = !more && !open;
      if (done && outcomes.length === 0 && !(await this.store.job(jid))) {
        throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
      }
      return { page: { outcomes, cursor, done }, ready: done || more || outcomes.length > 0 };
    };
    return this.poll.until(readOn, ({ jids }) => jids.has(jid), signal);
  }
}
