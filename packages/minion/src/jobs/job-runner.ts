// A job runs at most once, and is held until the master has stored its return. Three orderings ensure that. The job is
// synced to the journal before its process starts (`admission.ts`). The process gets its input only once the journal
// has its pid (`spawning.ts`). The job leaves the journal only after the master has confirmed the return
// (`returns.ts`). So whatever a new daemon finds in the journal may have run, and is reported but never started again
// (`adoption.ts`). Quick functions change nothing, and so run inside the daemon without the journal.
import { isMasterless, sdbUses } from '@muster/config';
import type { CustomCatalog, JobReturners } from '@muster/custom';
import type { Supervisor } from '@muster/host';
import type { OpenJob } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import type { Uplink } from '../link/uplink.ts';
import { Admission, type AdmissionParts } from './admission.ts';
import { adoptJobs } from './adoption.ts';
import { executeJob, returnOf } from './execute.ts';
import { HeldJobs } from './held-jobs.ts';
import type { Journal } from './journal.ts';
import { laneOf } from './lanes.ts';
import type { NodeProcess } from './node-process.ts';
import { ProcessPool } from './process-pool.ts';
import { Returns, type ReturnsParts } from './returns.ts';
import { ScheduledJobs } from './scheduled-jobs.ts';
import { Spawner } from './spawning.ts';
import { startSupervised } from './supervising.ts';
import { Turns } from './turns.ts';

export interface JobRunnerParts extends Pick<AdmissionParts, 'pillar' | 'refusalOf'>, Pick<ReturnsParts, 'onReported'> {
  /** Its table holds only the quick functions. */
  readonly runtime: MinionRuntime;
  readonly journal: Journal;
  /** A quick function that a custom one overrides needs a process like any other. */
  readonly custom: Pick<CustomCatalog, 'offers'>;
  readonly uplink: Pick<Uplink, 'call' | 'notify' | 'isConnected'>;
  readonly returners: Pick<JobReturners, 'take'>;
  /** The script that a job's process runs. */
  readonly jobProgram: string;
}

export interface JobRunner {
  readonly admission: Pick<Admission, 'take' | 'isWaiting' | 'withdraw'>;
  readonly returns: Pick<Returns, 'finish' | 'sendKept'>;
  readonly scheduled: ScheduledJobs;
  /** No job runs, and the master is owed no return. */
  readonly isIdle: boolean;
  openJobs(): OpenJob[];
  /** No process that exists now will get another job. */
  dismissProcesses(): void;
  /** Takes up what an earlier daemon left. Call it before the first sign-in. */
  recover(): void;
  /** Jobs that have started go on, and the next daemon adopts them. */
  stop(): void;
}

export function createJobRunner(parts: JobRunnerParts): JobRunner {
  const { runtime, journal, custom, uplink, jobProgram, pillar, refusalOf, onReported } = parts;
  const { config, log } = runtime;
  const stopping = new AbortController();
  const jobs = new HeldJobs(journal, (job) => uplink.notify('job.acknowledge', job));
  const turns = new Turns(config);
  const relay: ReturnsParts['relay'] = (job, read, isJournalled) => {
    parts.returners.take(config.id, job, read);
    if (isJournalled) journal.noteRelayed(job.jid);
  };
  const returns = new Returns({ jobs, journal, uplink, log, onReported, relay });
  const nodes = new ProcessPool<NodeProcess>(jobProgram);
  const supervisors = new ProcessPool<Supervisor>(jobProgram);
  const dismissProcesses = (): void => {
    for (const pool of [nodes, supervisors]) pool.dismissAll();
  };
  const spawner = new Spawner({
    jobs,
    journal,
    returns,
    log,
    jobProgram,
    nodes,
    supervisors,
    inherited: () => ({ opts: config.opts, grains: runtime.grains }),
    execute: async (job) => returnOf(job.jid, await executeJob(runtime, job), runtime.services.secrets),
    supervise: (job, compiled) => startSupervised(job, compiled, { runtime, journal, custom, jobProgram, supervisors }),
  });
  // The daemon has only the sdb drivers that answer at once.
  const mayWait = (fun: string): boolean =>
    /^config\.(get|option)$/.test(fun) &&
    [config.opts, runtime.pillar].flatMap(sdbUses).some(({ name }) => name !== 'env' && name !== 'yaml');
  const isQuick = (fun: string): boolean =>
    runtime.tables.functions.get(fun)?.quick === true && !custom.offers('modules', fun) && !mayWait(fun);
  const admission = new Admission(
    { jobs, journal, turns, spawner, returns, log, pillar, refusalOf, laneOf: (job) => laneOf(job, isQuick) },
    stopping.signal,
  );
  const reportsAs = isMasterless(config) ? null : config.id;
  return {
    admission,
    returns,
    dismissProcesses,
    scheduled: new ScheduledJobs({ jobs, admission, secrets: runtime.services.secrets, reportsAs, log }),
    get isIdle() {
      return jobs.size === 0;
    },
    openJobs: () => jobs.openJobs(),
    recover: () => adoptJobs({ journal, jobs, turns, returns }, stopping.signal),
    stop() {
      stopping.abort();
      dismissProcesses();
    },
  };
}
