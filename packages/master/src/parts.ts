import type { Logger, MasterConfig } from '@muster/config';
import { fileServer } from '@muster/trees';
import { Audit } from './audit/audit.ts';
import type { Clock } from './clock.ts';
import { Claims } from './cluster/claims.ts';
import { followCluster } from './cluster/follow.ts';
import { controlResponder } from './control.ts';
import { Drift, driftMaxAgeMs } from './drift/drift.ts';
import { DriftRecorder } from './drift/recorder.ts';
import { EventBus } from './events/bus.ts';
import { EventPages } from './events/pages.ts';
import { Fleet } from './fleet.ts';
import { Dispatcher } from './jobs/dispatcher.ts';
import { draftJob } from './jobs/drafting.ts';
import { JobLedger } from './jobs/ledger.ts';
import { announceUnheededReturners } from './jobs/returner-errors.ts';
import { Conversions } from './keys/conversions.ts';
import { Invitations } from './keys/invitations.ts';
import { MasterKeys } from './keys/master-keys.ts';
import { loadKeyRing } from './keys/open.ts';
import { minionResponders } from './link/minion-methods.ts';
import { peerHandlers } from './link/peer-methods.ts';
import { Sessions } from './link/sessions.ts';
import { SignIn } from './link/sign-in.ts';
import { Mine, mineAccess } from './mine.ts';
import { PillarCopies } from './pillar/copies.ts';
import { Pillars } from './pillar/pillars.ts';
import { EventReturn } from './plugins/event-return.ts';
import { pluginHost, scheduleReturners } from './plugins/host.ts';
import { Presence } from './presence/presence.ts';
import { Reactor } from './reactor/reactor.ts';
import { Rollouts } from './rollouts/rollouts.ts';
import { withParts } from './runners/context.ts';
import { CustomRunners } from './runners/custom.ts';
import { OwnJobs } from './runners/runner-jobs.ts';
import { builtinRunners } from './runners/table.ts';
import { wheelFunctions } from './runners/wheel.ts';
import { masterScheduler } from './schedule.ts';
import { Housekeeping } from './store/housekeeping.ts';
import { LongPoll } from './store/long-poll.ts';
import type { Store } from './store/store.ts';
import { StoredSets } from './store/stored-set.ts';
import { GitRemotes } from './trees/git-remotes.ts';
import { MasterTops } from './trees/master-tops.ts';
import { PushedFiles } from './trees/pushed-files.ts';
import { StateTree } from './trees/state-tree.ts';
import { WorkerPool } from './workers/pool.ts';

/** Salt's minion waits up to 11 s before it reconnects, and must then answer a probe. */
const SALT_RECONNECT_MS = 13_000;

export interface PartOptions {
  readonly config: MasterConfig;
  readonly log: Logger;
  /** The script of the processes that render and orchestrate. It calls `runWorker`. */
  readonly workerProgram: string;
  readonly clock: Clock;
}

/** Every part, with what it remembers loaded. Nothing listens yet. */
export async function buildParts({ config, log, clock, workerProgram }: PartOptions, store: Store) {
  const poll = new LongPoll(store);
  const bus = new EventBus(store, poll, clock, config.max_event_size);
  const keyRing = await loadKeyRing(config, store, bus, log);
  const git = new GitRemotes({ config, bus, log });
  const stateTree = new StateTree(config, git, log);
  const workers = new WorkerPool(workerProgram, config, log, () => git.ready);
  const pillars = new Pillars({ config, workers, log }, await PillarCopies.load({ store, keyRing, log }));
  const fleet = new Fleet(keyRing, store, pillars, config.nodegroups, await store.minions());
  const maxAgeMs = driftMaxAgeMs(config);
  const recorder = new DriftRecorder({ bus, clock, maxAgeMs });
  const ledger = new JobLedger(store, poll, bus, clock, recorder, await store.lastJid());
  const slownessOf = (id: string): number => (keyRing.saltKeyOf(id) ? SALT_RECONNECT_MS : 0);
  const presence = new Presence({ config, store, bus, clock, log, slownessOf }, await store.present());
  const sessions = new Sessions(presence, clock, log);
  const audit = new Audit(store, clock);
  const common = {
    config,
    log,
    clock,
    store,
    bus,
    audit,
    eventPages: new EventPages(store, poll),
    keyRing,
    conversions: new Conversions(store, keyRing, bus, clock),
    invitations: new Invitations({ store, keyRing, audit, bus, clock }),
    masterKeys: new MasterKeys(config, store),
    fleet,
    ledger,
    presence,
    sessions,
    git,
    stateTree,
    pillars,
    housekeeping: new Housekeeping({ store, config, clock, log }),
  };
  const dispatcher = new Dispatcher({
    ...common,
    draft: (request) => draftJob(request, common),
    onReturnersUnheeded: (id, job) => announceUnheededReturners(common, id, job),
  });
  const drift = new Drift({ ...common, dispatcher, recorder, maxAgeMs });
  const rollouts = new Rollouts({ ...common, dispatcher, poll });
  const mine = new Mine(store, fleet, bus, clock, log, mineAccess(config.mine_get));
  const responders = minionResponders({
    ...common,
    dispatcher,
    mine,
    files: fileServer((view) => stateTree.seenBy(view)),
    peers: peerHandlers({ ...common, dispatcher, ownJobs: () => ownJobs }),
    pushedFiles: new PushedFiles(config, audit),
    tops: new MasterTops(config, workers),
  });
  const claims = store.cluster && new Claims(store.cluster, sessions);
  const signIn = new SignIn({ ...common, claims, responders });
  const salt = config.salt_minions
    ? (await import('./link/salt-host.ts')).openSaltPorts({ ...common, claims, responders, dispatcher, signIn })
    : undefined;
  const plugins = pluginHost(config, log);
  const returners = scheduleReturners(plugins, common);
  const eventReturn = new EventReturn({ ...common, plugins });
  const scheduler = masterScheduler(config, () => ownJobs, returners, log);
  const [runners, wheel] = [builtinRunners(), wheelFunctions()];
  const customRunners = new CustomRunners({ config, workers }, [...runners.keys()]);
  const core = { ...common, dispatcher, drift, rollouts, mine, workers, customRunners };
  const ownJobs: OwnJobs = new OwnJobs({
    ...core,
    runners: withParts(runners, {
      ...core,
      runners,
      wheel,
      schedule: () => scheduler.describe(),
      sets: new StoredSets(store),
      runRunner: (call, starter) => ownJobs.runFor(starter, call),
    }),
    wheel: withParts(wheel, core),
  });
  const control = controlResponder(core, ownJobs);
  // Its own, so that a reaction never waits behind pillars.
  const reactorWorkers = new WorkerPool(workerProgram, config, log, () => git.ready);
  const reactor = new Reactor({ ...core, ownJobs, workers: reactorWorkers });

  if (store.cluster && claims) {
    await common.masterKeys.agreeWithCluster();
    await followCluster(store.cluster, claims, core);
    await keyRing.adoptSeededKeys();
  } else {
    await keyRing.adoptSeededKeys();
    // Their keys were removed while no master ran.
    for (const id of presence.ids()) if (!keyRing.isAccepted(id)) presence.departed(id, 'key_removed');
    await dispatcher.restore(await store.unsettled());
  }
  // Before anything listens, so that a reactor that has never run begins with the first event.
  if (store.cluster?.isLeader ?? true) await Promise.all([reactor.restore(), eventReturn.restore()]);
  return {
    ...common,
    dispatcher,
    drift,
    rollouts,
    signIn,
    salt,
    control,
    workers,
    reactorWorkers,
    reactor,
    scheduler,
    plugins,
    returners,
    eventReturn,
  };
}

export type Parts = Awaited<ReturnType<typeof buildParts>>;
