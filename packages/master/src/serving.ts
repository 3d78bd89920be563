import { admitsUsers, LossLog, listeningHost, masterPaths } from '@muster/config';
import { descriptorLimit, listenLocal } from '@muster/protocol';
import { listenForSubscribers } from './events/publisher.ts';
import { capacityCheck } from './link/capacity.ts';
import { Inbox } from './link/inbox.ts';
import { Listener } from './link/listener.ts';
import type { Peer } from './link/peer.ts';
import { loadTcp } from './link/tcp.ts';
import { buildParts, type PartOptions, type Parts } from './parts.ts';
import { startEngines } from './plugins/host.ts';
import { tickInterval } from './presence/tracker.ts';
import type { SaltClients } from './salt-clients/open.ts';
import { takeOverSchedule } from './schedule.ts';
import { openStore } from './store/open.ts';

/** On top of one for each known key, since a whole fleet may reconnect at once. */
const SPARE_STRANGERS = 1000;

export interface ServingOptions extends PartOptions {
  /** Called before the local socket is opened, to close the stand-in that answered while the store was away. */
  beforeControl?(): Promise<void>;
}

export interface Serving {
  /** Resolves with the reason if the master has lost its place in a cluster. */
  readonly storeLost: Promise<Error> | undefined;
  stop(): Promise<void>;
}

type Closer = () => void | Promise<void>;

/** What only one master of a cluster runs: rollouts, the reactor, the schedule, engines, `event_return` and drift checks. */
async function lead(parts: Parts, signal: AbortSignal): Promise<void> {
  const { store, config, reactor, scheduler, plugins, eventReturn } = parts;
  if (store.cluster) await store.cluster.leading;
  void parts.rollouts.lead(signal);
  if (store.cluster) await takeOverSchedule(scheduler, config, store, signal);
  else scheduler.start();
  startEngines(plugins, config, signal);
  await Promise.all([reactor.run(signal), eventReturn.run(signal), parts.drift.lead(signal)]);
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
  const forgetExpired = (): Promise<void> => dispatcher.forgetExpired().then(() => parts.rollouts.forgetExpired());
  const housekeeping = parts.housekeeping.run(forgetExpired, stopping.signal);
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
    const parts = await buildParts({ ...options, clock: store.cluster?.clock ?? options.clock }, store);
    await listen(parts, closers, options.beforeControl);
  } catch (error) {
    await stop();
    throw error;
  }
  return { storeLost: store.cluster?.ended, stop };
}
