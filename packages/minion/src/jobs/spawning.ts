import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { type Logger, ownProcessEnvironment } from '@muster/config';
import { type CompiledPillar, encode, type JobOrder, type JobReturn } from '@muster/protocol';
import type { HeldJob, HeldJobs } from './held-jobs.ts';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';
import type { Exit, Returns } from './returns.ts';
import type { Supervised } from './supervising.ts';

export interface SpawnerParts {
  readonly jobs: Pick<HeldJobs, 'acknowledge' | 'get'>;
  readonly journal: Pick<Journal, 'recordProcess' | 'forget'>;
  readonly returns: Pick<Returns, 'finish' | 'keep' | 'collect'>;
  readonly log: Logger;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
  /** The options and grains that a job's process is given, as they are now. */
  inherited(): Pick<JobInput, 'opts' | 'grains'>;
  /** Runs quick functions in the daemon. */
  execute(job: JobOrder): Promise<JobReturn>;
  /** Starts a supervisor, if the job is a plain command. */
  supervise(job: JobOrder, pillar: CompiledPillar | undefined): Supervised | undefined;
}

async function exitOf(child: ChildProcess): Promise<Exit> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
  if (signal) return { why: `its process was ended by ${signal}`, retcode: 128 + constants.signals[signal] };
  return { why: `its process exited with code ${code} and left no result` };
}

/** Starts admitted jobs. Each method marks its job as started before it first waits, so that nothing can withdraw it. */
export class Spawner {
  constructor(private readonly parts: SpawnerParts) {}

  /** A job that holds a turn resolves once the master has stored its return, which until then is only in memory. */
  async runInline(job: JobOrder, held: HeldJob, holdsTurn: boolean): Promise<void> {
    this.#markStarted(job, held);
    const jobReturn = await this.parts.execute(job);
    return new Promise((resolve) => {
      if (holdsTurn) held.onStored = resolve;
      else resolve();
      this.parts.returns.finish(jobReturn);
    });
  }

  /** The job must be in the journal already. Resolves when its process has ended. */
  async runInProcess(job: JobOrder, held: HeldJob, pillar: CompiledPillar | undefined): Promise<void> {
    const { jobs, journal, returns, supervise } = this.parts;
    const supervised = supervise(job, pillar);
    // What a supervisor could not start is tried in Node, which names the cause.
    const exit =
      (supervised && (await this.#runSupervised(job, held, supervised))) ?? (await this.#runNode(job, held, pillar));
    if (jobs.get(job.jid)) returns.collect(job.jid, exit);
    // The master stored the return while it was still being written.
    else journal.forget(job.jid);
  }

  /** Gives nothing if the command certainly did not start. */
  async #runSupervised(job: JobOrder, held: HeldJob, { supervisor, run }: Supervised): Promise<Exit | undefined> {
    const { child } = supervisor;
    const exit = exitOf(child);
    let report: Awaited<ReturnType<Supervised['run']>>;
    let isSafe = false;
    try {
      this.#takeUp(job, held, child);
      report = await run();
      if (typeof report === 'object') isSafe = await this.parts.returns.keep(report);
    } finally {
      supervisor.dismiss(isSafe);
    }
    const ending = await exit;
    return report === 'unstarted' && child.signalCode === null ? undefined : ending;
  }

  #runNode(job: JobOrder, held: HeldJob, pillar: CompiledPillar | undefined): Promise<Exit> {
    const child = spawn(process.execPath, [this.parts.jobProgram, job.jid], {
      env: ownProcessEnvironment(),
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const exit = exitOf(child);
    if (child.pid === undefined) return exit;
    // A process that dies early is reported through its exit.
    child.stdin.on('error', () => {});
    try {
      const input: JobInput = { job, ...this.parts.inherited(), pillar };
      const message = encode(input);
      this.#takeUp(job, held, child);
      child.stdin.write(message);
    } finally {
      child.stdin.end();
    }
    return exit;
  }

  /** A process does nothing until it has its input, which it must get only after this has put it in the journal. */
  #takeUp(job: JobOrder, held: HeldJob, child: ChildProcess): void {
    const { jobs, journal } = this.parts;
    child.unref();
    journal.recordProcess(job.jid, child.pid as number);
    if (held.phase === 'waiting') this.#markStarted(job, held);
    [held.pid, held.order] = [child.pid, undefined];
    jobs.acknowledge(job.jid, held);
  }

  #markStarted({ jid, user, calls }: JobOrder, held: HeldJob): void {
    held.phase = 'started';
    if (!held.own) this.parts.log.info({ jid, user, fun: calls.map(({ fun }) => fun).join(',') }, 'Running a job');
  }
}
