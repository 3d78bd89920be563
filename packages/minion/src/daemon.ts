import { isMasterless, type Logger, type MinionConfig, minionPaths } from '@muster/config';
import { collectGrains, quickFunctions } from '@muster/modules';
import { listenLocal, pause, responderFor } from '@muster/protocol';
import { type Dict, messageOf } from '@muster/values';
import { daemonSocketMethods } from './daemon-socket.ts';
import { JobRunner } from './jobs/job-runner.ts';
import { Journal } from './jobs/journal.ts';
import { minionIdentity } from './keys.ts';
import { Uplink } from './link/uplink.ts';
import { createRuntime, noMaster } from './runtime.ts';

export interface MinionOptions {
  readonly config: MinionConfig;
  readonly log: Logger;
  /** The script that a job's process runs. It calls `runJobProcess`. */
  readonly jobProgram: string;
}

export interface Minion {
  /** Rejects if the minion gives up, and resolves once it has been stopped. */
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}

/** Every part exists before the first message is read, with a master or without one. */
export async function startMinion({ config, log, jobProgram }: MinionOptions): Promise<Minion> {
  const paths = minionPaths(config);
  const uplink: Uplink = new Uplink({
    config,
    log,
    identity: minionIdentity(config),
    grains: () => runtime.grains,
    openJobs: () => runner.openJobs(),
    onJob: (job) => runner.take(job),
    onConnect: () => runner.sendKeptReturns(),
  });
  const master = isMasterless(config) ? noMaster : uplink;
  const runtime = createRuntime({
    config,
    log,
    master,
    functions: quickFunctions(),
    grains: await collectGrains(config),
    pillar: new Map(),
    async afterGrainsRefresh(grains: Dict) {
      // If this fails, the next sign-in carries them.
      if (uplink.isConnected) await uplink.call('grains.update', { grains }).catch(() => {});
    },
  });
  const runner: JobRunner = new JobRunner({ runtime, uplink, jobProgram, journal: new Journal(paths.journalDir) });
  const respond = responderFor<typeof daemonSocketMethods, AbortSignal>({
    table: daemonSocketMethods,
    onFault: (err, method) => log.error({ err, method }, 'A local request failed'),
    handlers: {
      'event.send': (params) => master.call('event.send', params),
      'job.report': (params) => master.call('job.report', params),
      'grains.refresh': () => runtime.services.refreshGrains().then(() => null),
      'job.finish'(jobReturn) {
        runner.finish(jobReturn);
        return null;
      },
    },
  });

  // Holding the socket proves that no other daemon has this journal.
  const socket = await listenLocal(paths.socket, respond);
  const stopping = new AbortController();
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopping.abort();
    runner.stop();
    stopped ??= uplink.stop().then(() => socket.close());
    return stopped;
  };

  async function refreshGrainsRegularly(everyMs: number): Promise<void> {
    const { signal } = stopping;
    for (await pause(everyMs, signal); !signal.aborted; await pause(everyMs, signal)) {
      await runtime.services
        .refreshGrains()
        .catch((error) => log.error(`Grains were not refreshed: ${messageOf(error)}`));
    }
  }

  try {
    runner.recover();
  } catch (error) {
    await stop();
    throw error;
  }
  if (config.grains_refresh_every > 0) void refreshGrainsRegularly(config.grains_refresh_every * 60_000);
  const untilStopped = new Promise<void>((resolve) => stopping.signal.addEventListener('abort', () => resolve()));
  return { stop, ended: (master === uplink ? uplink.run() : untilStopped).finally(stop) };
}
