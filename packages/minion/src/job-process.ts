import { readFileSync } from 'node:fs';
import { createLogger, isMasterless, minionConfigFromOpts, minionPaths } from '@muster/config';
import { withCustomModules } from '@muster/custom';
import { builtinTables } from '@muster/modules';
import { adoptCause, BACKOFF, decode, type JobReturn, pause, retryDelay } from '@muster/protocol';
import type { CallResult } from '@muster/runtime';
import { messageOf } from '@muster/values';
import { type DaemonCaller, daemonCaller, tellDaemon } from './daemon-socket.ts';
import { executeJob, failure, returnOf, withholdArguments } from './jobs/execute.ts';
import { jobInput } from './jobs/job-input.ts';
import { Journal } from './jobs/journal.ts';
import { progressReporter } from './jobs/progress.ts';
import { treesFor } from './local-trees.ts';
import { createRuntime, noMaster } from './runtime.ts';

/** Read by its descriptor, since setting up `process.stdin` costs more than many a job does. */
const STANDARD_INPUT = 0;
const DAEMON_RESTART_MS = 10_000;

/** The work is done and cannot be done again, so the process stays until its return is on a disk, here or at the master. */
async function handOver(jobReturn: JobReturn, journal: Journal, daemon: DaemonCaller): Promise<void> {
  for (let failures = 0; ; failures++) {
    const isDone = await journal.recordReturn(jobReturn).then(
      () => true,
      // With its journal gone and no daemon, nobody will ever ask.
      () => daemon.call('job.finish', jobReturn).catch(() => !journal.holds(jobReturn.jid)),
    );
    if (isDone) return;
    await pause(retryDelay(BACKOFF.storage, failures));
  }
}

/** The life of a job's own process. It outlives the daemon if it must, and journals its own return. */
export async function runJobProcess(): Promise<void> {
  // Input that is cut short fails to decode, so a job whose daemon died while starting it does nothing.
  const { job, opts, grains, pillar } = jobInput.read(decode(readFileSync(STANDARD_INPUT)));
  adoptCause(job.cause);
  const config = minionConfigFromOpts(opts);
  const log = createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
  const daemon = daemonCaller(config, DAEMON_RESTART_MS);
  const master = isMasterless(config) ? noMaster : daemon;
  const progress = progressReporter(job.jid, daemonCaller(config, 0), log);
  const tables = withCustomModules(builtinTables(), config);
  const runtime = createRuntime({
    config,
    log,
    grains,
    master,
    tables,
    trees: treesFor({ config, log, tables, master }),
    afterRefresh: (what) => tellDaemon(config, 'refresh', { what }),
    onProgress: progress.report,
    isUnwatched: !job.progress && !config.state_events,
  });
  withholdArguments(runtime, job);
  const run = async (): Promise<CallResult> => {
    if (pillar) runtime.holdPillar(pillar);
    else await runtime.loadPillar();
    return executeJob(runtime, job);
  };
  const result = await run().catch((error) => failure(runtime.services.secrets.maskText(messageOf(error))));
  runtime.services.files.finish();
  await progress.sent();
  await handOver(returnOf(job.jid, result, runtime), new Journal(minionPaths(config).journalDir), daemon);
}
