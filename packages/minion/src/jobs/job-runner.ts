import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isMasterless, ownProcessEnvironment } from '@muster/config';
import type { CustomCatalog, MinionRuntime } from '@muster/modules';
import {
  type CompiledPillar,
  encode,
  type JobOrder,
  type JobReturn,
  nextJid,
  type OpenJob,
  pause,
  type Refusal,
} from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Uplink } from '../link/uplink.ts';
import { executeJob, failure, OWN_JOB, returnOf } from './execute.ts';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';
import { Outbox } from './outbox.ts';

/** A copy of a job can only be on its way within the session, so the latest few ids are enough. */
const REMEMBERED_JOBS = 1000;
const ADOPTED_POLL_MS = 100;
/** So that a schedule cannot fill the disk while the master is away. */
const MOST_KEPT_RETURNS = 10_000;
const NEEDS_NO_PILLAR = /^(test|grains|key|saltutil)\./;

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
}

interface HeldJob {
  pid?: number | undefined;
  isFinished: boolean;
  readonly isJournalled: boolean;
  /** For a job that the minion started itself. `onEnd` is absent if an earlier daemon did. */
  readonly own?: { readonly job: JobOrder; readonly onEnd?: (jobReturn: JobReturn) => void } | undefined;
}

export type OwnOrder = Pick<JobOrder, 'calls' | 'user' | 'schedule' | 'metadata'>;

function interruption(jid: string, why: string, retcode = 1): JobReturn {
  const result = failure(`The job was interrupted: ${why}. It will not run again.`, retcode);
  return { jid, interrupted: true, result, masked: undefined };
}

/** Runs each job at most once, and holds it until the master has stored its return. */
export class JobRunner {
  readonly #held = new Map<string, HeldJob>();
  readonly #stored = new Set<string>();
  readonly #outbox: Outbox;
  readonly #stopping = new AbortController();
  readonly #waitingForRoom: (() => void)[] = [];
  #processes = 0;
  #lastOwnJid: string | undefined;

  constructor(private readonly parts: JobRunnerParts) {
    const { runtime, uplink } = parts;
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
    for (const jid of journal.recover()) {
      const job = journal.readJob(jid);
      const own = job?.tgt_type === OWN_JOB ? { job } : undefined;
      this.#held.set(jid, { pid: journal.livingProcess(jid), isFinished: false, isJournalled: true, own });
      void this.#adopt(jid);
    }
  }

  openJobs(): OpenJob[] {
    return [...this.#held].filter(([, { own }]) => !own).map(([jid, { pid }]) => ({ jid, pid }));
  }

  /** No job runs, and the master is owed no return. */
  get isIdle(): boolean {
    return this.#held.size === 0;
  }

  adoptedRunsOf(schedule: string): number {
    return [...this.#held.values()].filter(
      ({ own, isFinished }) => !isFinished && !own?.onEnd && own?.job.schedule === schedule,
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
    return new Promise((onEnd) => {
      this.#held.set(job.jid, { isFinished: false, isJournalled: true, own: { job, onEnd } });
      this.#runInProcess(job).catch((error) => this.#refuse(job.jid, error));
    });
  }

  take(job: JobOrder): void {
    const { runtime, custom } = this.parts;
    const { jid, calls } = job;
    if (this.#held.has(jid) || this.#stored.has(jid)) return;
    const isQuick = calls.every(({ fun }) => runtime.functions.get(fun)?.quick && !custom.offers('modules', fun));
    this.#held.set(jid, { isFinished: false, isJournalled: !isQuick });
    this.#runIfTargeted(job, isQuick).catch((error) => this.#refuse(jid, error));
  }

  /** Takes a return that is not in the journal, and says whether it is safe with the master by now. */
  finish(jobReturn: JobReturn): boolean {
    this.#post(jobReturn.jid, () => jobReturn);
    return !this.#held.has(jobReturn.jid);
  }

  sendKeptReturns(): void {
    this.#outbox.flush();
  }

  /** Jobs go on, and the next daemon adopts them. */
  stop(): void {
    this.#stopping.abort();
  }

  async #runIfTargeted(job: JobOrder, isQuick: boolean): Promise<void> {
    const { runtime, refusalOf } = this.parts;
    const { jid, user, calls, condition } = job;
    const about = { jid, user, fun: calls.map(({ fun }) => fun).join(',') };
    const refused = condition && (await refusalOf(condition));
    if (refused) {
      const why = `this minion's own grains and pillar ${refused === 'undecided' ? 'cannot confirm' : 'contradict'} its target`;
      runtime.log.warn(about, `Refused a job, since ${why}`);
      this.finish({ jid, interrupted: false, refused, result: failure(`The job did not run, since ${why}`) });
      return;
    }
    runtime.log.info(about, 'Running a job');
    await (isQuick ? this.#runInline(job) : this.#runInProcess(job));
  }

  #refuse(jid: string, error: unknown): void {
    this.parts.runtime.log.error({ jid }, `Refused a job: ${messageOf(error)}`);
    const result = failure(`The minion did not run the job: ${messageOf(error)}`);
    this.finish({ jid, interrupted: false, result, masked: undefined });
  }

  #send({ jid, ...ending }: JobReturn): Promise<unknown> {
    const { calls: [call] = [], user = '', schedule, metadata, secrets } = this.#held.get(jid)?.own?.job ?? {};
    const { uplink } = this.parts;
    return call
      ? uplink.call('job.report', { ...ending, call, user, schedule, metadata, secrets, origin: jid })
      : uplink.call('job.return', { jid, ...ending });
  }

  async #runInline(job: JobOrder): Promise<void> {
    const { runtime, pillar } = this.parts;
    // A ping must not wait for a slow pillar.
    if (!job.calls.every(({ fun }) => NEEDS_NO_PILLAR.test(fun))) await pillar(false);
    this.finish(returnOf(job.jid, await executeJob(runtime, job), runtime));
  }

  async #runInProcess(job: JobOrder): Promise<void> {
    const { runtime, journal, uplink } = this.parts;
    await journal.recordJob(job);
    const isBookkeeping = job.tgt_type === OWN_JOB && job.schedule === undefined && job.tgt === null;
    const limit = runtime.config.process_count_max;
    // A full minion must still let its jobs be killed.
    if (limit > 0 && !isBookkeeping && !job.calls.every(({ fun }) => /^saltutil\.(kill|term|signal)_/.test(fun))) {
      if (this.#processes >= limit) uplink.notify('job.acknowledge', { jid: job.jid, pid: undefined });
      while (this.#processes >= limit) await new Promise<void>((resolve) => this.#waitingForRoom.push(resolve));
    }
    this.#processes++;
    try {
      const pillar = await this.parts.pillar(job.tgt_type === OWN_JOB);
      if (this.#stopping.signal.aborted) return;
      const [code, signal] = await this.#spawn(job, pillar);
      if (signal) this.#collect(job.jid, `its process was ended by ${signal}`, 128 + constants.signals[signal]);
      else this.#collect(job.jid, `its process exited with code ${code} and left no result`);
    } finally {
      this.#processes--;
      this.#waitingForRoom.shift()?.();
    }
  }

  /** The process does nothing until it has its input, and gets that only once the journal knows it. */
  async #spawn(job: JobOrder, pillar: CompiledPillar | undefined): Promise<[number | null, NodeJS.Signals | null]> {
    const { runtime, journal, uplink, jobProgram } = this.parts;
    const { jid } = job;
    const child = spawn(process.execPath, [jobProgram, jid], {
      env: ownProcessEnvironment(),
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const exit = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>;
    const { pid } = child;
    if (pid === undefined) return exit;
    child.unref();
    // A process that dies early is reported through its exit.
    child.stdin.on('error', () => {});
    try {
      journal.recordProcess(jid, pid);
      const input: JobInput = { job, opts: runtime.config.opts, grains: runtime.grains, pillar };
      child.stdin.write(encode(input));
    } finally {
      child.stdin.end();
    }
    const own = this.#held.get(jid)?.own;
    this.#held.set(jid, { pid, isFinished: false, isJournalled: true, own });
    if (!own) uplink.notify('job.acknowledge', { jid, pid });
    return exit;
  }

  async #adopt(jid: string): Promise<void> {
    const { journal } = this.parts;
    const { signal } = this.#stopping;
    const isRunning = (): boolean => {
      try {
        return journal.livingProcess(jid) !== undefined;
      } catch {
        // Not knowing is not a death. The next look may succeed.
        return true;
      }
    };
    while (isRunning() && !signal.aborted) await pause(ADOPTED_POLL_MS, signal);
    if (!signal.aborted)
      this.#collect(jid, 'its process ended without a result, and the minion has restarted since it began');
  }

  #collect(jid: string, whyNoResult: string, retcode?: number): void {
    this.#post(jid, () => this.parts.journal.readReturn(jid) ?? interruption(jid, whyNoResult, retcode));
  }

  #post(jid: string, read: () => JobReturn): void {
    const held = this.#held.get(jid);
    if (!held || held.isFinished) return;
    held.isFinished = true;
    const { job, onEnd } = held.own ?? {};
    try {
      onEnd?.(read());
      if (job?.tgt === null) this.#release(jid);
    } catch (error) {
      onEnd?.(interruption(jid, `its return cannot be read: ${messageOf(error)}`));
    }
    if (job?.tgt !== null) this.#outbox.add(jid, read);
  }

  #release(jid: string): void {
    if (this.#held.get(jid)?.isJournalled) this.parts.journal.forget(jid);
    this.#held.delete(jid);
    this.#stored.add(jid);
    const [oldest] = this.#stored;
    if (oldest && this.#stored.size > REMEMBERED_JOBS) this.#stored.delete(oldest);
  }
}
