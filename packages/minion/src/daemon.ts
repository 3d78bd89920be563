import {
  engineEntries,
  hasLocalTrees,
  isMasterless,
  type Logger,
  type MinionConfig,
  minionPaths,
  withOptions,
} from '@muster/config';
import { CustomCatalog, customRoot, Engines, grainsFor, JobReturners, type PluginHost } from '@muster/custom';
import { quickTables } from '@muster/modules';
import {
  callerMethods,
  forwarding,
  type JobOrder,
  listenLocal,
  pause,
  responderFor,
  returnerChoice,
} from '@muster/protocol';
import type { Tables } from '@muster/runtime';
import { dict, MusterError, messageOf, str } from '@muster/values';
import { Automation } from './automation.ts';
import { MinionBus } from './bus.ts';
import { daemonSocketMethods } from './daemon-socket.ts';
import { HeldPillar } from './held-pillar.ts';
import { failure } from './jobs/execute.ts';
import { createJobRunner, type JobRunner } from './jobs/job-runner.ts';
import { Journal } from './jobs/journal.ts';
import { refusalOf } from './jobs/target-check.ts';
import { minionIdentity } from './keys.ts';
import { Uplink } from './link/uplink.ts';
import { type BindingHooks, type MasterBinding, Mover } from './moving/mover.ts';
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
function daemonTables(config: MinionConfig): Tables {
  const quick = quickTables();
  if (!hasLocalTrees(config)) return quick;
  return { ...quick, functions: new Map([...quick.functions].filter(([name]) => !/^(pillar|config)\./.test(name))) };
}

/** A master that the minion has left may still look after the jobs that it started. */
function isAboutRunningJobs({ calls }: JobOrder): boolean {
  return calls.every(({ fun }) => /^saltutil\.(\w+_jobs?|running|is_running)$/.test(fun));
}

export async function startMinion(options: MinionOptions): Promise<Minion> {
  const mover = new Mover({
    // Templates read `__cli` to tell a job from a call.
    config: withOptions(options.config, dict({ __cli: 'salt-minion' })),
    log: options.log,
    open: (config, hooks) => openBinding({ ...options, config }, hooks),
  });
  await mover.start();
  const stop = (): Promise<void> => mover.stop();
  return { stop, ended: mover.ended.finally(stop) };
}

/** Every part exists before the first message is read, with a master or without one. */
async function openBinding({ config, log, jobProgram }: MinionOptions, hooks: BindingHooks): Promise<MasterBinding> {
  const paths = minionPaths(config);
  let isServing = false;
  let engines: Engines | undefined;
  const applyAutomation = (): void => {
    if (isServing) automation.apply();
    void engines?.refresh();
  };
  const uplink: Uplink = new Uplink({
    config,
    log,
    identity: minionIdentity(config),
    grains: () => runtime.grains,
    openJobs: () => runner.openJobs(),
    onJob(job) {
      const { jid } = job;
      if (isServing || isAboutRunningJobs(job) || runner.openJobs().some((open) => open.jid === jid))
        runner.admission.take(config.return.length > 0 ? { ...job, ...returnerChoice(job, config.return) } : job);
      else {
        const result = failure('The minion did not run the job: it belongs to another master');
        uplink.notify('job.return', { jid, interrupted: false, result });
      }
    },
    onReady(session, isKnown) {
      pillar.fetchIfWanted(session, isKnown);
      if (!isKnown) automation.forgetPublishedMine();
    },
    onConnect() {
      hooks.onConnect?.();
      runner.returns.sendKept();
      pillar.fetchIfNotAsked();
      if (isServing) automation.becomeReady();
    },
  });
  const master = isMasterless(config) ? noMaster : uplink;
  const runtime = createRuntime({
    config,
    log,
    master,
    tables: daemonTables(config),
    grains: await grainsFor(config, log),
    trees: remoteTrees(config, master),
    async afterRefresh(what) {
      // If this fails, the next sign-in carries them.
      if (what === 'grains' && uplink.isConnected)
        await uplink.call('grains.update', { grains: runtime.grains }).catch(() => {});
    },
  });
  const pillar: HeldPillar = new HeldPillar(runtime, uplink, applyAutomation);
  const catalog = new CustomCatalog(customRoot(config));
  const plugins: PluginHost = {
    config,
    catalog,
    log: runtime.log,
    surroundings: async () => ({ opts: config.opts, pillar: await pillar.current(true), grains: runtime.grains }),
  };
  const returners = new JobReturners(plugins, `${paths.journalDir}-returners`, (failure) => {
    runtime.log.error({ jid: failure.jid }, `The returner ${failure.returner} did not get a return: ${failure.error}`);
    // The log has it, should the master be away or of a release without returners.
    if (uplink.isConnected) uplink.call('returner.failed', failure).catch(() => {});
  });
  const runner: JobRunner = createJobRunner({
    runtime,
    uplink,
    jobProgram,
    journal: new Journal(paths.journalDir),
    custom: catalog,
    returners,
    pillar: (isOwnJob) => pillar.current(isOwnJob),
    refusalOf: (condition) => refusalOf(condition, runtime, pillar),
    onReported: (schedule, jid) => automation.scheduler.noteJid(schedule, jid),
  });
  const automation: Automation = new Automation({
    runtime,
    scheduled: runner.scheduled,
    jobProgram,
    catalog,
    heldPillar: () => pillar.peek(),
  });
  const refreshers = {
    grains: () => runtime.services.data.refreshGrains().then(applyAutomation),
    pillar: () => (hasLocalTrees(config) && isServing ? automation.refreshOwnPillar() : pillar.refresh()),
    automation: async () => (isServing ? automation.reload() : undefined),
  };
  const bus = new MinionBus();
  const respond = responderFor<typeof daemonSocketMethods, AbortSignal>({
    table: daemonSocketMethods,
    onFault: (err, method) => log.error({ err, method }, 'A local request failed'),
    handlers: {
      ...forwarding(callerMethods, master),
      refresh: ({ what }) => refreshers[what]().then(() => null),
      'link.status': () => uplink.status,
      'events.read': ({ tag, since }, closed) => bus.read(tag, since, closed),
      'events.fire'({ tag, data }) {
        bus.fire(tag, data);
        return null;
      },
      move: ({ id, request }, closed) => hooks.mover.move(id, request, closed),
      'move.outcome': ({ id }) => hooks.mover.outcomeOf(id),
      'schedule.run'({ name }) {
        if (!isServing || !automation.scheduler.runNow(name))
          throw new MusterError('NO_SUCH_JOB', `The daemon has no scheduled job ${name} that can run`);
        return null;
      },
      'environment.update'({ changes }) {
        for (const [name, value] of changes) {
          if (value === null) delete process.env[str(name)];
          else process.env[str(name)] = str(value);
        }
        runner.dismissProcesses();
        return null;
      },
      'job.finish': (jobReturn) => runner.returns.finish(jobReturn),
      // Whoever signals a job asks one of these first. The job may end before the signal comes, which must not hit the next.
      'job.withdraw'({ jid }) {
        runner.dismissProcesses();
        return runner.admission.withdraw(jid);
      },
      'job.isWaiting'({ jid }) {
        runner.dismissProcesses();
        return runner.admission.isWaiting(jid);
      },
    },
  });

  // Holding the socket proves that no other daemon has this journal.
  const socket = await listenLocal(paths.socket, respond);
  const [stopping, retiring] = [new AbortController(), new AbortController()];
  let saltSockets: Promise<void> | undefined;
  let stopped: Promise<void> | undefined;
  const retire = (): void => {
    isServing = false;
    retiring.abort();
    automation.stop();
  };
  const stop = (): Promise<void> => {
    stopping.abort();
    runner.stop();
    returners.stop();
    retire();
    stopped ??= Promise.all([uplink.stop(), saltSockets]).then(() => socket.close());
    return stopped;
  };

  async function refreshGrainsRegularly(everyMs: number): Promise<void> {
    const { signal } = stopping;
    for (await pause(everyMs, signal); !signal.aborted; await pause(everyMs, signal)) {
      await runtime.services.data
        .refreshGrains()
        .catch((error) => log.error(`Grains were not refreshed: ${messageOf(error)}`));
    }
  }

  try {
    returners.resume();
    runner.recover();
  } catch (error) {
    await stop();
    throw error;
  }
  if (config.grains_refresh_every > 0) void refreshGrainsRegularly(config.grains_refresh_every * 60_000);
  const untilStopped = new Promise<void>((resolve) => stopping.signal.addEventListener('abort', () => resolve()));
  return {
    config,
    get link() {
      return uplink.status;
    },
    get isIdle() {
      return runner.isIdle && returners.isIdle;
    },
    ended: (master === uplink ? uplink.run() : untilStopped).finally(stop),
    async serve() {
      isServing = true;
      if (config.salt_clients) {
        const { keepSaltSockets } = await import('./salt-sockets.ts');
        saltSockets = keepSaltSockets(config.salt_clients, { config, log, bus, master }, retiring.signal);
      }
      if (!retiring.signal.aborted) engines ??= new Engines(plugins, engineEntries(config.engines), retiring.signal);
      await automation.start();
      if (isMasterless(config)) automation.becomeReady();
    },
    retire,
    stop,
  };
}
