import { buffer } from 'node:stream/consumers';
import { createLogger, minionConfigFromOpts, minionPaths } from '@muster/config';
import { builtinFunctions } from '@muster/modules';
import { BACKOFF, decode, type JobReturn, pause, retryDelay } from '@muster/protocol';
import { type DaemonCaller, daemonCaller, refreshDaemonGrains } from './daemon-socket.ts';
import { executeJob, sendable } from './jobs/execute.ts';
import { jobInput } from './jobs/job-input.ts';
import { Journal } from './jobs/journal.ts';
import { createRuntime } from './runtime.ts';

const DAEMON_RESTART_MS = 10_000;

/** The work is done and cannot be done again, so the process stays until its return is safe somewhere. */
async function handOver(jobReturn: JobReturn, journal: Journal, daemon: DaemonCaller): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await journal.recordReturn(jobReturn).catch(() => daemon.call('job.finish', jobReturn));
      return;
    } catch {
      // With its journal gone and no daemon, nobody will ever ask.
      if (!journal.holds(jobReturn.jid)) return;
      await pause(retryDelay(BACKOFF.storage, failures));
    }
  }
}

/** The life of a job's own process. It outlives the daemon if it must, and journals its own return. */
export async function runJobProcess(): Promise<void> {
  // Input that is cut short fails to decode, so a job whose daemon died while starting it does nothing.
  const { job, opts, grains, pillar } = jobInput.read(decode(await buffer(process.stdin)));
  const config = minionConfigFromOpts(opts);
  const log = createLogger({
    level: 'quiet',
    file: config.log_file,
    fileLevel: config.log_level_logfile ?? config.log_level,
  });
  const master = daemonCaller(config, DAEMON_RESTART_MS);
  const afterGrainsRefresh = (): Promise<void> => refreshDaemonGrains(config);
  const runtime = createRuntime({
    config,
    log,
    grains,
    pillar,
    master,
    functions: builtinFunctions(),
    afterGrainsRefresh,
  });
  const result = sendable(await executeJob(runtime, job));
  await handOver({ jid: job.jid, result, interrupted: false }, new Journal(minionPaths(config).journalDir), master);
}
