// With `salt_clients`, Salt's Python library can be used against this master. It listens and fires on two local sockets,
// and sends its commands in the clear to the port that minions use. Those are taken only from this machine.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { admitsUsers, type Logger, LossLog, type MasterConfig } from '@muster/config';
import { ClientPort, firedEvents, type SaltRelease, serveSaltSockets } from '@muster/salt-link';
import { MusterError, messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { EventPages } from '../events/pages.ts';
import type { Doors } from '../gate/doors.ts';
import { Quota } from '../gate/quota.ts';
import type { Peer } from '../link/peer.ts';
import type { Store } from '../store/store.ts';
import { Turns } from '../store/turns.ts';
import { type Asker, answerCommand, errorReply } from './commands.ts';
import { Listener } from './listeners.ts';
import { StandIns } from './stand-ins.ts';
import { findTcpPeer, looksLocal, mayHold, type TcpPeer } from './tcp-peer.ts';
import { UserKeys } from './user-keys.ts';

const LISTENERS = { each: 256, all: 1024 };
/** A client looks for a job's stand-in when it begins to wait. */
const STAND_IN_MS = 3_600_000;

export interface SaltClientParts {
  readonly config: MasterConfig;
  readonly log: Logger;
  readonly clock: Clock;
  readonly store: Store;
  readonly bus: Pick<EventBus, 'fire'>;
  readonly eventPages: EventPages;
}

export interface SaltClients {
  /** Takes a REQ socket of the public port. One that is not a client's goes on to `otherwise`. */
  accept(peer: Peer, otherwise: () => void): void;
  tick(): void;
  close(): Promise<void>;
}

function listenersOf(release: SaltRelease, doors: Doors, parts: SaltClientParts) {
  const all = new Set<Listener>();
  const quota = new Quota(LISTENERS);
  const troubles = new LossLog<'gap' | 'surplus'>((count) =>
    parts.log.warn(
      `Of Salt's listeners, ${count('gap')} missed events and ${count('surplus')} were refused as too many`,
    ),
  );
  const accept = (socket: Socket): void => {
    const credentials = doors.credentialsOf(socket);
    if (!credentials || !quota.admit(socket, credentials.uid)) {
      troubles.add({ surplus: 1 });
      socket.destroy();
      return;
    }
    const listener = new Listener(socket, credentials, {
      ...parts,
      doors,
      release,
      onGap: () => troubles.add({ gap: 1 }),
    });
    all.add(listener);
    socket.on('close', () => all.delete(listener));
  };
  const followingFor =
    (peer: TcpPeer): Asker['following'] =>
    async (start) => {
      const own: Listener[] = [];
      for (const listener of [...all].filter(({ credentials }) => credentials.uid === peer.uid)) {
        await listener.isPlaced;
        if (await mayHold(listener.credentials.pid, peer)) own.push(listener);
      }
      const job = start();
      for (const listener of own) listener.expect(job);
      return job;
    };
  return { accept, followingFor };
}

/** Rejects, having touched nothing, if a Salt is running in the same folders. */
export async function openSaltClients(
  release: SaltRelease,
  doors: Doors,
  parts: SaltClientParts,
): Promise<SaltClients> {
  const { config, log, clock, store, bus } = parts;
  if (config.opts.get('ipc_mode') === 'tcp')
    throw new MusterError('INVALID_CONFIG', 'salt_clients does not work with ipc_mode: tcp. Remove one of them');
  const listeners = listenersOf(release, doors, parts);
  const sockets = await serveSaltSockets([
    { path: join(config.sock_dir, 'master_event_pub.ipc'), isShared: admitsUsers(config), accept: listeners.accept },
    {
      path: join(config.sock_dir, 'master_event_pull.ipc'),
      accept: firedEvents(({ tag, data }) => bus.fire(tag, data), log),
    },
    // `LocalClient` only asks whether it is there.
    { path: join(config.sock_dir, 'publish_pull.ipc'), accept: (socket) => socket.destroy() },
  ]);
  const [keys, standIns, lookups] = [new UserKeys(config, log), new StandIns(config), new Turns()];
  const complain = (error: unknown): void =>
    log.warn(`Stand-ins for Salt's files were not removed: ${messageOf(error)}`);
  await keys.writeOwn(doors.keeper).catch(async (cause: unknown) => {
    await sockets.close();
    throw new MusterError('CANNOT_LISTEN', `salt_clients needs to write in cachedir: ${messageOf(cause)}`, { cause });
  });
  void keys.writeForUsers(doors.keeper);
  await standIns.removeAll().catch(complain);
  const sweeper = setInterval(() => standIns.removeJobs(Date.now() - STAND_IN_MS).catch(complain), STAND_IN_MS / 4);

  const port = new ClientPort<Peer>(clock, log, async (request, connection, closed) => {
    try {
      const peer = await lookups.take('', () => findTcpPeer(connection.ends));
      if (!peer) throw new MusterError('NOT_ALLOWED', "Salt's clients are served only on the master's own machine");
      const visitor = { uid: peer.uid, door: 'python' } as const;
      const asker = { visitor, closed, following: listeners.followingFor(peer) };
      return await answerCommand(request, asker, { doors, keys, standIns, store });
    } catch (err) {
      if (!(err instanceof MusterError || closed.aborted))
        log.error({ err }, "A request of Salt's Python library failed");
      return errorReply(request, err);
    }
  });
  return {
    accept: (peer, otherwise) => (looksLocal(peer.ends) ? port.accept(peer, otherwise) : otherwise()),
    tick: () => port.tick(),
    async close() {
      clearInterval(sweeper);
      await sockets.close();
      await standIns.removeAll().catch(complain);
    },
  };
}
