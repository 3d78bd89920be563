import { admitsUsers, type Logger, LossLog, listeningHost, type MasterConfig, masterPaths } from '@muster/config';
import { descriptorLimit, listenLocal } from '@muster/protocol';
import { fileServer } from '@muster/trees';
import { Audit } from './audit/audit.ts';
import type { Clock } from './clock.ts';
import { Claims } from './cluster/claims.ts';
import { followCluster } from './cluster/follow.ts';
import { controlResponder } from './control.ts';
import { EventBus } from './events/bus.ts';
import { EventPages } from './events/pages.ts';
import { listenForSubscribers } from './events/publisher.ts';
import { Fleet } from './fleet.ts';
import { Dispatcher } from './jobs/dispatcher.ts';
import { draftJob } from './jobs/drafting.ts';
import { JobLedger } from './jobs/ledger.ts';
import { announceUnheededReturners } from './jobs/returner-errors.ts';
import { Conversions } from './keys/conversions.ts';
import { Invitations } from './keys/invitations.ts';
import { MasterKeys } from './keys/master-keys.ts';
import { loadKeyRing } from './keys/open.ts';
import { capacityCheck } from './link/capacity.ts';
import { Inbox } from './link/inbox.ts';
import { Listener } from './link/listener.ts';
import { minionResponders } from './link/minion-methods.ts';
import type { Peer } from './link/peer.ts';
import { peerHandlers } from './link/peer-methods.ts';
import { Sessions } from './link/sessions.ts';
import { SignIn } from './link/sign-in.ts';
import { loadTcp } from './link/tcp.ts';
import { Mine, mineAccess } from './mine.ts';
import { PillarCopies } from './pillar/copies.ts';
import { Pillars } from './pillar/pillars.ts';
import { EventReturn } from './plugins/event-return.ts';
import { pluginHost, scheduleReturners, startEngines } from './plugins/host.ts';
import { Presence } from './presence/presence.ts';
import { tickInterval } from './presence/tracker.ts';
import { Reactor } from './reactor/reactor.ts';
import { withParts } from './runners/context.ts';
import { CustomRunners } from './runners/custom.ts';
import { OwnJobs } from './runners/runner-jobs.ts';
import { builtinRunners } from './runners/table.ts';
import { wheelFunctions } from './runners/wheel.ts';
import type { SaltClients } from './salt-clients/open.ts';
import { masterScheduler, takeOverSchedule } from './schedule.ts';
import { Housekeeping } from './store/housekeeping.ts';
import { LongPoll } from './store/long-poll.ts';
import { openStore } from './store/open.ts';
import type { Store } from './store/store.ts';
import { StoredSets } from './store/stored-set.ts';
import { GitRemotes } from './trees/git-remotes.ts';
import { MasterTops } from './trees/master-tops.ts';
import { PushedFiles } from './trees/pushed-files.ts';
import { StateTree } from './trees/state-tree.ts';
import { WorkerPool } from './workers/pool.ts';

/** On top of one for each known key, since a whole fleet may reconnect at once. */
const SPARE_STRANGERS = 1000;
/** Salt's minion waits up to 11 s before it reconnects, and must then answer a probe. */
const SALT_RECONNECT_MS = 13_000;

export interface ServingOptions {
  readonly config: MasterConfig;
  readonly log: Logger;
  /** The script of the processes that render and orchestrate. It calls `runWorker`. */
  readonly workerProgram: string;
  readonly clock: Clock;
  /** Called before the local socket is opened, to close the stand-in that answered while the store was away. */
  beforeControl?(): Promise<void>;
}

export interface Serving {
  /** Resolves with the reason if the master has lost its place in a cluster. */
  readonly storeLost: Promise<Error> | undefined;
  stop(): Promise<void>;
}

type Closer = () => void | Promise<void>;

/** Every part, with what it remembers loaded. Nothing listens yet. */
async function build({ config, log, clock, workerProgram }: ServingOptions, store: Store) {
  const poll = new LongPoll(store);
  const bus = new EventBus(store, poll, clock, config.max_event_size);
  const keyRing = await loadKeyRing(config, store, bus, log);
  const git = new GitRemotes({ config, bus, log });
  const stateTree = new StateTree(config, git, log);
  const workers = new WorkerPool(workerProgram, config, log, () => git.ready);
  const pillars = new Pillars({ config, workers, log }, await PillarCopies.load({ store, keyRing, log }));
  const fleet = new Fleet(keyRing, store, pillars, config.nodegroups, await store.minions());
  const ledger = new JobLedger(store, poll, bus, clock, await store.lastJid());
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
    invitations: new Invitations({ store, keyRing, audit, clock }),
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
  const core = { ...common, dispatcher, mine, workers, customRunners };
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

type Parts = Awaited<ReturnType<typeof build>>;

/** The reactor, the schedule, the engines and `event_return`, which only one master of a cluster runs. */
async function lead(parts: Parts, signal: AbortSignal): Promise<void> {
  const { store, config, reactor, scheduler, plugins, eventReturn } = parts;
  if (store.cluster) {
    await store.cluster.leading;
    await takeOverSchedule(scheduler, config, store, signal);
  } else {
    scheduler.start();
  }
  startEngines(plugins, config, signal);
  await Promise.all([reactor.run(signal), eventReturn.run(signal)]);
}

/** For users other than the master's owner, and for Salt's Python clients. Their code is loaded only if they are let in. */
async function openOtherDoors(parts: Parts, closers: Closer[]): Promise<SaltClients | undefined> {
  const { config, log } = parts;
  if (!admitsUsers(config) && !config.salt_clients) return undefined;
  const doors = await (await import('./gate/doors.ts')).openDoors(parts);
  if (admitsUsers(config)) {
    const users = await (await import('./gate/user-socket.ts')).listenForUsers(
      masterPaths(config).userSocket,
      doors,
      log,
    );
    closers.push(() => users.close());
  }
  if (!config.salt_clients) return undefined;
  const clients = await (await import('./salt-clients/open.ts')).openSaltClients(config.salt_clients, doors, parts);
  closers.push(() => clients.close());
  return clients;
}

async function listen(parts: Parts, closers: Closer[], beforeControl?: () => Promise<void>): Promise<void> {
  const { config, log, clock, keyRing, presence, sessions, dispatcher, signIn, salt } = parts;
  const paths = masterPaths(config);
  closers.push(() => parts.workers.close());
  closers.push(() => parts.reactorWorkers.close());
  closers.push(() => parts.git.stop());
  await parts.git.start();
  const host = listeningHost(config);
  const ipv6 = config.ipv6 === true || host.includes(':');
  const maxStrangers = (): number => SPARE_STRANGERS + keyRing.size;
  const [inbox, tcp] = [new Inbox(clock), await loadTcp()];
  const bind = async (socketType: 'ROUTER' | 'PUB', port: number, onConnection: (connection: Peer) => void) => {
    const listener = new Listener({ socketType, ipv6, maxStrangers, onConnection, inbox, tcp, clock, log });
    closers.push(() => listener.close());
    await listener.bind(host, port);
    return listener;
  };
  const clients = await openOtherDoors(parts, closers);
  const listeners = [
    await bind('PUB', config.publish_port, (connection) => {
      sessions.acceptSubscriber(connection);
      salt?.watchSubscriber(connection);
    }),
    await bind('ROUTER', config.ret_port, (connection) => {
      signIn.accept(connection);
      const asMinion = (): void => salt?.acceptRequester(connection);
      if (salt || clients) connection.ifRequester(() => (clients ? clients.accept(connection, asMinion) : asMinion()));
    }),
  ];
  await beforeControl?.();
  const stalls = new LossLog<'clients'>((count) =>
    log.warn(`${count('clients')} local clients were closed, since they had stopped reading large answers`),
  );
  const control = await listenLocal(paths.controlSocket, parts.control, {
    onStalled: () => stalls.add({ clients: 1 }),
  });
  closers.push(() => control.close());
  const publisher = await listenForSubscribers(paths.eventSocket, parts);
  closers.push(() => publisher.close());

  for (const listener of listeners) listener.serve();
  const checkCapacity = capacityCheck(descriptorLimit(), log);
  const ticker = setInterval(
    () => {
      // Presence goes first, so that it notices a stall before the beats that follow it are sent.
      presence.tick(inbox.lagMs);
      sessions.tick();
      salt?.tick();
      clients?.tick();
      dispatcher.tick();
      parts.audit.tick();
      checkCapacity(keyRing.size);
      for (const listener of listeners) listener.dropOverdueStrangers();
    },
    tickInterval(config.heartbeat_interval * 1000),
  );
  const stopping = new AbortController();
  const housekeeping = parts.housekeeping.run(() => dispatcher.forgetExpired(), stopping.signal);
  // Not waited for at the end: what it has not stored, it does after the next start.
  void lead(parts, stopping.signal);
  parts.returners.resume();
  closers.push(() => {
    parts.scheduler.stop();
    parts.returners.stop();
    clearInterval(ticker);
    parts.audit.flush();
    stopping.abort();
    return housekeeping;
  });
  log.info(`Listening on ${host}, ports ${config.publish_port} and ${config.ret_port}`);
}

/** A master from the opening of its store until it stops, or loses that store. */
export async function startServing(options: ServingOptions): Promise<Serving> {
  const store = await openStore(options.config, options.clock, options.log);
  const closers: Closer[] = [() => store.close()];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopped ??= (async () => {
      for (const close of closers.reverse()) await close();
    })();
    return stopped;
  };
  try {
    const parts = await build({ ...options, clock: store.cluster?.clock ?? options.clock }, store);
    await listen(parts, closers, options.beforeControl);
  } catch (error) {
    await stop();
    throw error;
  }
  return { storeLost: store.cluster?.ended, stop };
}
