import { readFileSync } from 'node:fs';
import { isMasterless, type Logger, type MinionConfig, minionConfigFromOpts, minionPaths } from '@muster/config';
import { withCustomModules } from '@muster/custom';
import { killProcessTree } from '@muster/host';
import { builtinTables } from '@muster/modules';
import { adoptCause, decode } from '@muster/protocol';
import { messageOf } from '@muster/values';
import { type DaemonLink, keptLink, tellDaemon } from './daemon-socket.ts';
import { executeJob, failure, type JobEnding, returnOf, withholdArguments } from './jobs/execute.ts';
import { Footprint } from './jobs/footprint.ts';
import { DAEMON_RESTART_MS, handOver } from './jobs/hand-over.ts';
import { type JobInput, jobInput } from './jobs/job-input.ts';
import { Journal } from './jobs/journal.ts';
import { LiveOutput } from './jobs/live-output.ts';
import { progressReporter } from './jobs/progress.ts';
import { Standby } from './jobs/standby.ts';
import { runYielding } from './jobs/yielding.ts';
import { treesFor } from './local-trees.ts';
import { processLogger } from './process-log.ts';
import { createRuntime, noMaster } from './runtime.ts';

/** Read by its descriptor, since setting up `process.stdin` costs more than many a job does. */
const STANDARD_INPUT = 0;

/** Resolves once the return is on a disk, and says whether this process is as good as new. */
async function runJob(
  { job, grains, pillar }: JobInput,
  config: MinionConfig,
  log: Logger,
  link: DaemonLink,
): Promise<boolean> {
  adoptCause(job.cause);
  const daemon = link(DAEMON_RESTART_MS);
  const master = isMasterless(config) ? noMaster : daemon;
  const progress = progressReporter(job.jid, link(0), log);
  const tables = withCustomModules(builtinTables(), config);
  const runtime = createRuntime({
    config,
    log,
    grains,
    master,
    link,
    tables,
    trees: treesFor({ config, log, tables, master }),
    afterRefresh: (what) => tellDaemon(link, 'refresh', { what }),
    onProgress: progress.report,
    openOutput: (streams) => live.open(streams),
    isUnwatched: !job.progress && !config.state_events,
  });
  const { secrets } = runtime.services;
  const journal = new Journal(minionPaths(config).journalDir);
  const followers = (): number => journal.followers(job.jid) + (job.follow ? 1 : 0);
  const live: LiveOutput = new LiveOutput({ jid: job.jid, master: link(0), secrets, log, followers });
  withholdArguments(runtime, job);
  const footprint = new Footprint(runtime);
  const run = async (): Promise<JobEnding> => {
    if (pillar) runtime.holdPillar(pillar);
    else await runtime.loadPillar();
    return executeJob(footprint.runtime, job);
  };
  const running = job.yields ? runYielding(job, config, run) : run().then((ending) => ({ ending, hasGivenWay: false }));
  const { ending, hasGivenWay } = await running.catch((error) => ({
    ending: failure(secrets.maskText(messageOf(error))),
    hasGivenWay: false,
  }));
  runtime.services.files.finish();
  await Promise.all([progress.sent(), live.finish()]);
  await handOver(returnOf(job.jid, ending, secrets), journal, daemon);
  if (hasGivenWay) {
    // The abandoned run may be in a slow condition or query, which must not outlive it.
    killProcessTree(process.pid, 'SIGTERM');
    return false;
  }
  // A pillar that is compiled here runs the user's templates, which nothing watches.
  return pillar !== undefined && footprint.isClean;
}

/** The life of a job's process. It outlives the daemon if it must, and journals its own return. */
export async function runJobProcess(): Promise<void> {
  // Input that is cut short fails to decode, so a job whose daemon died while starting it does nothing.
  let input = jobInput.read(decode(readFileSync(STANDARD_INPUT)));
  let config = minionConfigFromOpts(input.opts);
  const [log, link] = [processLogger(config), keptLink(config)];
  let standby: Standby | undefined;
  while ((await runJob(input, config, log, link)) && input.mayStandBy) {
    standby ??= new Standby();
    const next = await standby.next();
    if (!next) return;
    input = jobInput.read(decode(next));
    config = minionConfigFromOpts(input.opts);
    // Its arguments name its first job.
    process.title = `muster-job ${input.job.jid}`;
  }
}
