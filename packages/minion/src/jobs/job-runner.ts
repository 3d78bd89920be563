import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { MinionRuntime } from '@muster/modules';
import { type CompiledPillar, encode, type JobOrder, type JobReturn, type OpenJob, pause } from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Uplink } from '../link/uplink.ts';
import { executeJob, failure, returnOf } from './execute.ts';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';
import { Outbox } from './outbox.ts';

/** A copy of a job can only be on its way within the session, so the latest few ids are enough. */
const REMEMBERED_JOBS = 1000;
const ADOPTED_POLL_MS = 100;
const NEEDS_NO_PILLAR = /^(test|grains|key|saltutil)\./;

export interface JobRunnerParts {
  /** Its table holds only the quick functions. */
  readonly runtime: MinionRuntime;
  readonly journal: Journal;
  /** Waits for the first pillar. Nothing for a minion with trees of its own. */
  readonly pillar: () => Promise<CompiledPillar | undefined>;
  readonly uplink: Pick<Uplink, 'call' | 'notify' | 'isConnected'>;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
}

interface HeldJob {
  pid?: number | undefined;
  isFinished: boolean;
  readonly isJournalled: boolean;
}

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

  constructor(private readonly parts: JobRunnerParts) {
    const { runtime, uplink } = parts;
    this.#outbox = new Outbox({
      log: runtime.log,
      isConnected: () => uplink.isConnected,
      send: (jobReturn) => uplink.call('job.return', jobReturn),
      onStored: (jid) => this.#release(jid),
    });
  }

  /** Takes up what an earlier daemon left: it adopts the processes that live, and reports those that do not. */
  recover(): void {
    const { journal } = this.parts;
    for (const jid of journal.recover()) {
      this.#held.set(jid, { pid: journal.livingProcess(jid), isFinished: false, isJournalled: true });
      void this.#adopt(jid);
    }
  }

  openJobs(): OpenJob[] {
    return [...this.#held].map(([jid, { pid }]) => ({ jid, pid }));
  }

  take(job: JobOrder): void {
    const { runtime } = this.parts;
    const { jid, calls } = job;
    if (this.#held.has(jid) || this.#stored.has(jid)) return;
    const isQuick = calls.every(({ fun }) => runtime.functions.get(fun)?.quick);
    this.#held.set(jid, { isFinished: false, isJournalled: !isQuick });
    runtime.log.info({ jid, user: job.user, fun: calls.map(({ fun }) => fun).join(',') }, 'Running a job');
    (isQuick ? this.#runInline(job) : this.#runInProcess(job)).catch((error) => {
      runtime.log.error({ jid }, `Refused a job: ${messageOf(error)}`);
      const result = failure(`The minion did not run the job: ${messageOf(error)}`);
      this.finish({ jid, interrupted: false, result, masked: undefined });
    });
  }

  /** Takes a return that is not in the journal. */
  finish(jobReturn: JobReturn): void {
    this.#post(jobReturn.jid, () => jobReturn);
  }

  sendKeptReturns(): void {
    this.#outbox.flush();
  }

  /** Jobs go on, and the next daemon adopts them. */
  stop(): void {
    this.#stopping.abort();
  }

  async #runInline(job: JobOrder): Promise<void> {
    const { runtime, pillar } = this.parts;
    // A ping must not wait for a slow pillar.
    if (!job.calls.every(({ fun }) => NEEDS_NO_PILLAR.test(fun))) await pillar();
    this.finish(returnOf(job.jid, await executeJob(runtime, job), runtime));
  }

  async #runInProcess(job: JobOrder): Promise<void> {
    const { runtime, journal, uplink } = this.parts;
    await journal.recordJob(job);
    const limit = runtime.config.process_count_max;
    // A full minion must still let its jobs be killed.
    if (limit > 0 && !job.calls.every(({ fun }) => /^saltutil\.(kill|term|signal)_/.test(fun))) {
      if (this.#processes >= limit) uplink.notify('job.acknowledge', { jid: job.jid, pid: undefined });
      while (this.#processes >= limit) await new Promise<void>((resolve) => this.#waitingForRoom.push(resolve));
    }
    this.#processes++;
    try {
      const pillar = await this.parts.pillar();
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
    const child = spawn(process.execPath, [jobProgram, jid], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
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
    this.#held.set(jid, { pid, isFinished: false, isJournalled: true });
    uplink.notify('job.acknowledge', { jid, pid });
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
    this.#outbox.add(jid, read);
  }

  #release(jid: string): void {
    if (this.#held.get(jid)?.isJournalled) this.parts.journal.forget(jid);
    this.#held.delete(jid);
    this.#stored.add(jid);
    const [oldest] = this.#stored;
    if (oldest && this.#stored.size > REMEMBERED_JOBS) this.#stored.delete(oldest);
  }
}
