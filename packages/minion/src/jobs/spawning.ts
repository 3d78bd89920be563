import type { ChildProcess } from 'node:child_process';
import type { Logger } from '@muster/config';
import type { Supervisor } from '@muster/host';
import { type CompiledPillar, encode, type JobOrder, type JobReturn } from '@muster/protocol';
import type { HeldJob, HeldJobs } from './held-jobs.ts';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';
import { NodeProcess } from './node-process.ts';
import type { JobProcess, ProcessPool } from './process-pool.ts';
import { type Exit, exitOf, type Returns } from './returns.ts';
import type { Supervised } from './supervising.ts';

export interface SpawnerParts {
  readonly jobs: Pick<HeldJobs, 'acknowledge' | 'get'>;
  readonly journal: Pick<Journal, 'recordProcess' | 'forgetProcess' | 'forget'>;
  readonly returns: Pick<Returns, 'finish' | 'keep' | 'collect'>;
  readonly log: Logger;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
  readonly nodes: ProcessPool<NodeProcess>;
  readonly supervisors: ProcessPool<Supervisor>;
  /** The options and grains that a job's process is given, as they are now. */
  inherited(): Pick<JobInput, 'opts' | 'grains'>;
  /** Runs quick functions in the daemon. */
  execute(job: JobOrder): Promise<JobReturn>;
  /** Gets a supervisor, if the job is a plain command. */
  supervise(job: JobOrder, pillar: CompiledPillar | undefined): Supervised | undefined;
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

  /** The job must be in the journal already. Resolves when its process has ended or stands by. */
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
    const { child, exited } = supervisor;
    let report: Awaited<ReturnType<Supervised['run']>>;
    let isSafe = false;
    try {
      this.#takeUp(job, held, child);
      report = await run();
      if (typeof report === 'object') isSafe = await this.parts.returns.keep(report);
    } finally {
      if (!isSafe) supervisor.dismiss();
    }
    if (isSafe && (await supervisor.confirm())) {
      // A service that the command has started keeps the job's cause for as long as this process lives.
      if (job.cause === undefined) return this.#standBy(job, supervisor, this.parts.supervisors);
      supervisor.dismiss();
    }
    await exited;
    return report === 'unstarted' && child.signalCode === null ? undefined : exitOf(child);
  }

  async #runNode(job: JobOrder, held: HeldJob, pillar: CompiledPillar | undefined): Promise<Exit> {
    const { nodes, jobProgram, inherited } = this.parts;
    const message = encode({ job, ...inherited(), pillar, mayStandBy: true } satisfies JobInput);
    const node = nodes.take(() => new NodeProcess(jobProgram, job.jid));
    if (node.child.pid === undefined) return node.exit;
    try {
      this.#takeUp(job, held, node.child);
    } catch (error) {
      node.dismiss();
      throw error;
    }
    return (await node.run(message)) ?? this.#standBy(job, node, nodes);
  }

  #standBy<Process extends JobProcess>({ jid }: JobOrder, process: Process, pool: ProcessPool<Process>): Exit {
    // Otherwise a later daemon would take the next job in this process for the rest of this one.
    if (this.parts.journal.forgetProcess(jid)) pool.keep(process);
    else process.dismiss();
    return { why: 'it left no result' };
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
