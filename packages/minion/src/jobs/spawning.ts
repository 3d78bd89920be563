import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { type Logger, ownProcessEnvironment } from '@muster/config';
import { type CompiledPillar, encode, type JobOrder, type JobReturn } from '@muster/protocol';
import type { HeldJob, HeldJobs } from './held-jobs.ts';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';
import type { Exit, Returns } from './returns.ts';

export interface SpawnerParts {
  readonly jobs: Pick<HeldJobs, 'acknowledge'>;
  readonly journal: Pick<Journal, 'recordProcess'>;
  readonly returns: Pick<Returns, 'finish' | 'collect'>;
  readonly log: Logger;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
  /** The options and grains that a job's process is given, as they are now. */
  inherited(): Pick<JobInput, 'opts' | 'grains'>;
  /** Runs quick functions in the daemon. */
  execute(job: JobOrder): Promise<JobReturn>;
}

function exitOf(code: number | null, signal: NodeJS.Signals | null): Exit {
  if (signal) return { why: `its process was ended by ${signal}`, retcode: 128 + constants.signals[signal] };
  return { why: `its process exited with code ${code} and left no result` };
}

/** The process does nothing until it has its input, and gets that only once the journal knows it. */
function startProcess(
  program: string,
  journal: SpawnerParts['journal'],
  input: JobInput,
): { pid: number | undefined; exit: Promise<Exit> } {
  const { jid } = input.job;
  const child = spawn(process.execPath, [program, jid], {
    env: ownProcessEnvironment(),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exit = once(child, 'exit').then(([code, signal]) => exitOf(code, signal));
  const { pid } = child;
  if (pid === undefined) return { pid, exit };
  child.unref();
  // A process that dies early is reported through its exit.
  child.stdin.on('error', () => {});
  try {
    journal.recordProcess(jid, pid);
    child.stdin.write(encode(input));
  } finally {
    child.stdin.end();
  }
  return { pid, exit };
}

/** Starts admitted jobs. Each method marks its job as started before it first waits, so that nothing can withdraw it. */
export class Spawner {
  constructor(private readonly parts: SpawnerParts) {}

  /** Resolves once the master has stored the return, which until then is only in memory. */
  async runInline(job: JobOrder, held: HeldJob): Promise<void> {
    this.#markStarted(job, held);
    const jobReturn = await this.parts.execute(job);
    return new Promise((resolve) => {
      held.onStored = resolve;
      this.parts.returns.finish(jobReturn);
    });
  }

  /** The job must be in the journal already. Resolves when its process has ended. */
  async runInProcess(job: JobOrder, held: HeldJob, pillar: CompiledPillar | undefined): Promise<void> {
    const { jobs, journal, returns, jobProgram } = this.parts;
    const { pid, exit } = startProcess(jobProgram, journal, { job, ...this.parts.inherited(), pillar });
    this.#markStarted(job, held);
    [held.pid, held.order] = [pid, undefined];
    if (pid !== undefined) jobs.acknowledge(job.jid, held);
    returns.collect(job.jid, await exit);
  }

  #markStarted({ jid, user, calls }: JobOrder, held: HeldJob): void {
    held.phase = 'started';
    if (!held.own) this.parts.log.info({ jid, user, fun: calls.map(({ fun }) => fun).join(',') }, 'Running a job');
  }
}
