import { isMasterless } from '@muster/config';
import type { CustomCatalog } from '@muster/custom';
import {
  type CompiledPillar,
  encode,
  JOB_DESCRIPTION_BYTES,
  type JobOrder,
  type JobReturn,
  nextJid,
  type OpenJob,
  type RecalledJob,
  type Refusal,
} from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { messageOf } from '@muster/values';
import type { Uplink } from '../link/uplink.ts';
import { executeJob, failure, OWN_JOB, returnOf } from './execute.ts';
import type { Journal } from './journal.ts';
import { Outbox } from './outbox.ts';
import { adoptProcess, type Exit, startProcess } from './processes.ts';
import { type Lane, Turns } from './turns.ts';

/** A copy of a job can only be on its way within the session, so the latest few ids are enough. */
const REMEMBERED_JOBS = 1000;
/** So that a schedule cannot fill the disk while the master is away. */
const MOST_KEPT_RETURNS = 10_000;
const NEEDS_NO_PILLAR = /^(test|grains|key|saltutil)\./;
const ENDS_JOBS = /^saltutil\.(kill|term|signal)_/;

export interface JobRunnerParts {
  /** Its table holds only the quick functions. */
  readonly runtime: MinionRuntime;
  readonly journal: Journal;
  /** A quick function that a custom one overrides needs a process like any other. */
  readonly custom: Pick<CustomCatalog, 'offers'>;
  /** Waits for the first pillar. Nothing for a minion with trees of its own. */
  readonly pillar: (isOwnJob: boolean) => Promise<CompiledPillar | undefined>;
  readonly refusalOf: (condition: NonNullable<JobOrder['condition']>) => Promise<Refusal | undefined>;
  readonly uplink: Pick<Uplink, 'call' | 'notify' | 'isConnected'>;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
  /** The master has stored a run of this scheduled job, under an id of its own making. */
  onReported?(schedule: string, jid: string): void;
}

interface HeldJob {
  phase: 'waiting' | 'started' | 'withdrawn' | 'finished';
  /** Absent once it can be read from the journal. */
  order?: JobOrder | undefined;
  pid?: number | undefined;
  /** Present once the journal may have a file of the job. */
  journalling?: Promise<void>;
  /** It was taken before the present session, so the master may have forgotten it since. */
  isCarriedOver?: boolean;
  /** For a job that the minion started itself. `onEnd` is absent if an earlier daemon did. */
  readonly own?: { readonly job: JobOrder; readonly onEnd?: (jobReturn: JobReturn) => void } | undefined;
  /** Frees the turn of a job whose return waits in memory. */
  onStored?: () => void;
}

export type OwnOrder = Pick<JobOrder, 'calls' | 'user' | 'schedule' | 'metadata'>;

function interruption(jid: string, { why, retcode }: Exit): JobReturn {
  const result = failure(`The job was interrupted: ${why}. It will not run again.`, retcode);
  return { jid, interrupted: true, result, masked: undefined };
}

function recall({ calls, multi, user, secrets, store }: JobOrder): RecalledJob {
  const whole = { calls, multi, user, secrets, store };
  return encode(whole).length <= JOB_DESCRIPTION_BYTES ? whole : { multi, user: user.slice(0, 1000), store };
}

function openJobOf(jid: string, { phase, pid }: HeldJob): OpenJob {
  return { jid, pid, queued: phase === 'waiting' || undefined };
}

/** Runs each job at most once, and holds it until the master has stored its return. */
export class JobRunner {
  readonly #held = new Map<string, HeldJob>();
  readonly #stored = new Set<string>();
  readonly #outbox: Outbox;
  readonly #turns: Turns;
  readonly #stopping = new AbortController();
  #lastOwnJid: string | undefined;

  constructor(private readonly parts: JobRunnerParts) {
    const { runtime, uplink } = parts;
    this.#turns = new Turns(runtime.config);
    this.#outbox = new Outbox({
      log: runtime.log,
      isConnected: () => uplink.isConnected,
      send: (jobReturn) => this.#send(jobReturn),
      onStored: (jid) => this.#release(jid),
    });
  }

  /** Takes up what an earlier daemon left: it adopts the processes that live, and reports those that do not. */
  recover(): void {
    const { journal } = this.parts;
    const { signal } = this.#stopping;
    for (const jid of journal.recover()) {
      const job = journal.readJob(jid);
      const own = job?.tgt_type === OWN_JOB ? { job } : undefined;
      const pid = journal.livingProcess(jid);
      this.#held.set(jid, { phase: 'started', pid, journalling: Promise.resolve(), own });
      const ended = adoptProcess(jid, journal, signal).then((exit) => {
        if (!signal.aborted) this.#collect(jid, exit);
      });
      if (pid !== undefined) this.#turns.occupyUntil(ended);
    }
  }

  openJobs(): OpenJob[] {
    return [...this.#held].filter(([, { own }]) => !own).map(([jid, held]) => openJobOf(jid, held));
  }

  /** No job runs, and the master is owed no return. */
  get isIdle(): boolean {
    return this.#held.size === 0;
  }

  adoptedRunsOf(schedule: string): number {
    return [...this.#held.values()].filter(
      ({ own, phase }) => phase !== 'finished' && !own?.onEnd && own?.job.schedule === schedule,
    ).length;
  }

  /** Runs a job that the minion starts itself. If it is to be reported, its return waits in the journal for the master. */
  runOwn(order: OwnOrder, isReported: boolean): Promise<JobReturn> {
    const { config, log, services } = this.parts.runtime;
    const hasRoom = this.#held.size < MOST_KEPT_RETURNS;
    if (isReported && !hasRoom)
      log.warn(`${MOST_KEPT_RETURNS} returns wait for the master, so those of further scheduled jobs are not kept`);
    // The master's ids count up from the start of a millisecond, so one from its end does not meet them in the journal.
    this.#lastOwnJid = nextJid(Date.now() + 0.9, this.#lastOwnJid);
    const job = {
      ...order,
      jid: this.#lastOwnJid,
      multi: false,
      // A schedule may come from the pillar. Noted now, since a later daemon may report the job before it has one.
      secrets: services.secrets.foundIn([order.calls.map(({ arg }) => arg), order.metadata ?? null]),
      tgt_type: OWN_JOB,
      tgt: isReported && hasRoom && !isMasterless(config) ? config.id : null,
    };
    return new Promise((onEnd) => this.#begin(job, { phase: 'waiting', order: job, own: { job, onEnd } }));
  }

  take(job: JobOrder): void {
    if (this.#held.has(job.jid) || this.#stored.has(job.jid)) return;
    this.#begin(job, { phase: 'waiting', order: job });
  }

  /** Ends one job that has not started, or all of them, so that it never will. Gives their ids. */
  async withdraw(jid: string | undefined): Promise<string[]> {
    const chosen = [...this.#held].filter(([each, { phase, order }]) => {
      if (phase !== 'waiting' || !order) return false;
      return jid === undefined ? this.#laneOf(order) !== 'urgent' : each === jid;
    });
    for (const [, held] of chosen) held.phase = 'withdrawn';
    for (const [each, held] of chosen) {
      const jobReturn = interruption(each, { why: 'it was killed while it waited for its turn, and never started' });
      // Otherwise the master would send it again after a restart.
      await this.#journal(held)
        .then(() => this.parts.journal.recordReturn(jobReturn))
        .catch(() => {});
      this.finish(jobReturn);
    }
    return chosen.map(([each]) => each);
  }

  isWaiting(jid: string): boolean {
    return this.#held.get(jid)?.phase === 'waiting';
  }

  /** Takes a return that is not in the journal, and says whether it is safe with the master by now. */
  finish(jobReturn: JobReturn): boolean {
    this.#post(jobReturn.jid, () => jobReturn, 0);
    return !this.#held.has(jobReturn.jid);
  }

  /** Called when a session begins. */
  sendKeptReturns(): void {
    for (const [jid, held] of this.#held) {
      held.isCarriedOver = true;
      // It may have started since the sign-in listed it.
      if (held.phase === 'started') this.#acknowledge(jid, held);
    }
    this.#outbox.flush();
  }

  /** Jobs that have started go on, and the next daemon adopts them. */
  stop(): void {
    this.#stopping.abort();
  }

  #laneOf({ calls, tgt_type, tgt, schedule }: JobOrder): Lane {
    const { runtime, custom } = this.parts;
    const all = (pattern: RegExp): boolean => calls.every(({ fun }) => pattern.test(fun));
    if (tgt_type === OWN_JOB) return schedule === undefined && tgt === null ? 'urgent' : 'process';
    if (calls.every(({ fun }) => runtime.tables.functions.get(fun)?.quick && !custom.offers('modules', fun)))
      return all(NEEDS_NO_PILLAR) ? 'quick' : 'pillar';
    return all(ENDS_JOBS) ? 'urgent' : 'process';
  }

  #begin(job: JobOrder, held: HeldJob): void {
    const { jid } = job;
    this.#held.set(jid, held);
    this.#run(job, held).catch((error) => {
      if (held.phase === 'withdrawn') return;
      this.parts.runtime.log.error({ jid }, `Refused a job: ${messageOf(error)}`);
      const result = failure(`The minion did not run the job: ${messageOf(error)}`);
      this.finish({ jid, interrupted: false, result, masked: undefined });
    });
    // One that needs nothing else is being journalled by then.
    setImmediate(() => held.phase === 'waiting' && !held.journalling && this.#acknowledge(jid, held));
  }

  async #run(job: JobOrder, held: HeldJob): Promise<void> {
    const lane = this.#laneOf(job);
    const isWanted = (): boolean => held.phase === 'waiting' && !this.#stopping.signal.aborted;
    // The master can send its own jobs again, but would never hear of this one if the daemon ended.
    if (held.own) await this.#journal(held);
    if (job.condition && !(await this.#isTargeted(job, job.condition))) return;
    await this.#turns.take(lane, job, async (hasWaited) => {
      // A ping must not wait for a slow pillar.
      const pillar = lane === 'quick' ? undefined : await this.parts.pillar(held.own !== undefined);
      if (hasWaited && job.condition && isWanted()) await this.#isTargeted(job, job.condition);
      if (!isWanted()) return;
      if (lane === 'quick' || lane === 'pillar') return this.#runInline(job, held);
      await this.#journal(held);
      if (isWanted()) await this.#runInProcess(job, held, pillar);
      else if (held.phase === 'waiting' && !held.own) this.parts.journal.forget(job.jid);
    });
  }

  /** Refuses the job if it is not. */
  async #isTargeted({ jid }: JobOrder, condition: NonNullable<JobOrder['condition']>): Promise<boolean> {
    const refused = await this.parts.refusalOf(condition);
    if (!refused) return true;
    const why = `this minion's own grains and pillar ${refused === 'undecided' ? 'cannot confirm' : 'contradict'} its target`;
    this.parts.runtime.log.warn({ jid }, `Refused a job, since ${why}`);
    this.finish({ jid, interrupted: false, refused, result: failure(`The job did not run, since ${why}`) });
    return false;
  }

  async #journal(held: HeldJob): Promise<void> {
    if (held.order) held.journalling ??= this.parts.journal.recordJob(held.order);
    await held.journalling;
  }

  #markStarted({ jid, user, calls }: JobOrder, held: HeldJob): void {
    held.phase = 'started';
    if (!held.own)
      this.parts.runtime.log.info({ jid, user, fun: calls.map(({ fun }) => fun).join(',') }, 'Running a job');
  }

  async #runInline(job: JobOrder, held: HeldJob): Promise<void> {
    const { runtime } = this.parts;
    this.#markStarted(job, held);
    const jobReturn = returnOf(job.jid, await executeJob(runtime, job), runtime);
    return new Promise((resolve) => {
      held.onStored = resolve;
      this.finish(jobReturn);
    });
  }

  async #runInProcess(job: JobOrder, held: HeldJob, pillar: CompiledPillar | undefined): Promise<void> {
    const { runtime, journal, jobProgram } = this.parts;
    const input = { job, opts: runtime.config.opts, grains: runtime.grains, pillar };
    const { pid, exit } = startProcess(jobProgram, journal, input);
    this.#markStarted(job, held);
    [held.pid, held.order] = [pid, undefined];
    if (pid !== undefined) this.#acknowledge(job.jid, held);
    this.#collect(job.jid, await exit);
  }

  #acknowledge(jid: string, held: HeldJob): void {
    if (!held.own) this.parts.uplink.notify('job.acknowledge', openJobOf(jid, held));
  }

  async #send({ jid, ...ending }: JobReturn): Promise<void> {
    const { uplink, journal, onReported } = this.parts;
    const held = this.#held.get(jid);
    const { calls: [call] = [], user = '', schedule, metadata, secrets } = held?.own?.job ?? {};
    if (call) {
      const report = { ...ending, call, user, schedule, metadata, secrets, origin: jid };
      const stored = await uplink.call('job.report', report);
      if (schedule !== undefined) onReported?.(schedule, stored.jid);
    } else {
      const order = held?.isCarriedOver ? (held.order ?? journal.readJob(jid)) : undefined;
      await uplink.call('job.return', { jid, ...ending, recalled: order && recall(order) });
    }
  }

  #collect(jid: string, exit: Exit): void {
    const { journal } = this.parts;
    this.#post(jid, () => journal.readReturn(jid) ?? interruption(jid, exit), journal.returnBytes(jid));
  }

  #post(jid: string, read: () => JobReturn, bytes: number): void {
    const held = this.#held.get(jid);
    if (!held || held.phase === 'finished') return;
    held.phase = 'finished';
    const { job, onEnd } = held.own ?? {};
    try {
      onEnd?.(read());
      if (job?.tgt === null) this.#release(jid);
    } catch (error) {
      onEnd?.(interruption(jid, { why: `its return cannot be read: ${messageOf(error)}` }));
    }
    if (job?.tgt !== null) this.#outbox.add(jid, read, bytes);
  }

  #release(jid: string): void {
    const held = this.#held.get(jid);
    if (held?.journalling) this.parts.journal.forget(jid);
    held?.onStored?.();
    this.#held.delete(jid);
    this.#stored.add(jid);
    const [oldest] = this.#stored;
    if (oldest && this.#stored.size > REMEMBERED_JOBS) this.#stored.delete(oldest);
  }
}
