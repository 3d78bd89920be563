import { hasLocalTrees, isMasterless, type Logger, type MinionConfig, minionPaths, withOptions } from '@muster/config';
import { CustomCatalog, customRoot, type FunctionTable, grainsFor, quickFunctions } from '@muster/modules';
import { callerMethods, forwarding, listenLocal, pause, responderFor } from '@muster/protocol';
import { dict, MusterError, messageOf, str } from '@muster/values';
import { Automation } from './automation.ts';
import { daemonSocketMethods } from './daemon-socket.ts';
import { HeldPillar } from './held-pillar.ts';
import { refusalOf } from './jobs/admission.ts';
import { JobRunner } from './jobs/job-runner.ts';
import { Journal } from './jobs/journal.ts';
import { minionIdentity } from './keys.ts';
import { Uplink } from './link/uplink.ts';
import { createRuntime, noMaster } from './runtime.ts';
import { remoteTrees } from './trees.ts';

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

/** The daemon never renders. With trees of its own, whatever reads the pillar runs in a process that compiles it. */
function daemonFunctions(config: MinionConfig): FunctionTable {
  const quick = quickFunctions();
  return hasLocalTrees(config) ? new Map([...quick].filter(([name]) => !/^(pillar|config)\./.test(name))) : quick;
}

/** Every part exists before the first message is read, with a master or without one. */
export async function startMinion({ log, jobProgram, ...options }: MinionOptions): Promise<Minion> {
  // Templates read `__cli` to tell a job from a call.
  const config = withOptions(options.config, dict({ __cli: 'salt-minion' }));
  const paths = minionPaths(config);
  const uplink: Uplink = new Uplink({
    config,
    log,
    identity: minionIdentity(config),
    grains: () => runtime.grains,
    openJobs: () => runner.openJobs(),
    onJob: (job) => runner.take(job),
    onReady(session, isKnown) {
      pillar.fetchIfWanted(session, isKnown);
      if (!isKnown) automation.forgetPublishedMine();
    },
    onConnect() {
      runner.sendKeptReturns();
      pillar.fetchIfNotAsked();
      automation.becomeReady();
    },
  });
  const master = isMasterless(config) ? noMaster : uplink;
  const runtime = createRuntime({
    config,
    log,
    master,
    functions: daemonFunctions(config),
    grains: await grainsFor(config, log),
    trees: remoteTrees(config, master),
    async afterRefresh(what) {
      // If this fails, the next sign-in carries them.
      if (what === 'grains' && uplink.isConnected)
        await uplink.call('grains.update', { grains: runtime.grains }).catch(() => {});
    },
  });
  const pillar: HeldPillar = new HeldPillar(runtime, uplink, () => automation.apply());
  const runner: JobRunner = new JobRunner({
    runtime,
    uplink,
    jobProgram,
    journal: new Journal(paths.journalDir),
    custom: new CustomCatalog(customRoot(config)),
    pillar: (isOwnJob) => pillar.current(isOwnJob),
    refusalOf: (condition) => refusalOf(condition, runtime, pillar),
  });
  const automation: Automation = new Automation({ runtime, runner, jobProgram });
  const refreshers = {
    grains: () => runtime.services.refreshGrains().then(() => automation.apply()),
    pillar: () => (hasLocalTrees(config) ? automation.refreshOwnPillar() : pillar.refresh()),
    automation: async () => automation.reload(),
  };
  const respond = responderFor<typeof daemonSocketMethods, AbortSignal>({
    table: daemonSocketMethods,
    onFault: (err, method) => log.error({ err, method }, 'A local request failed'),
    handlers: {
      ...forwarding(callerMethods, master),
      refresh: ({ what }) => refreshers[what]().then(() => null),
      'link.status': () => uplink.status,
      'schedule.run'({ name }) {
        if (!automation.scheduler.runNow(name))
          throw new MusterError('NO_SUCH_JOB', `The daemon has no scheduled job ${name} that can run`);
        return null;
      },
      'environment.update'({ changes }) {
        for (const [name, value] of changes) {
          if (value === null) delete process.env[str(name)];
          else process.env[str(name)] = str(value);
        }
        return null;
      },
      'job.finish': (jobReturn) => runner.finish(jobReturn),
    },
  });

  // Holding the socket proves that no other daemon has this journal.
  const socket = await listenLocal(paths.socket, respond);
  const stopping = new AbortController();
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopping.abort();
    runner.stop();
    automation.stop();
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
    await automation.start();
    if (isMasterless(config)) automation.becomeReady();
  } catch (error) {
    await stop();
    throw error;
  }
  if (config.grains_refresh_every > 0) void refreshGrainsRegularly(config.grains_refresh_every * 60_000);
  const untilStopped = new Promise<void>((resolve) => stopping.signal.addEventListener('abort', () => resolve()));
  return { stop, ended: (master === uplink ? uplink.run() : untilStopped).finally(stop) };
}
