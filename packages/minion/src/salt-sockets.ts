// With `salt_clients`, the minion's bus is also served on the two sockets that Salt's Python library looks for.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Logger, MinionConfig } from '@muster/config';
import { eventTag, pause } from '@muster/protocol';
import { BeaconQueue } from '@muster/runtime';
import { eventFrame, firedEvents, type SaltEvent, type SaltRelease, serveSaltSockets } from '@muster/salt-link';
import { codeOf, type Dict, dict, messageOf, str, t } from '@muster/values';
import type { MinionBus } from './bus.ts';
import type { MasterCaller } from './trees.ts';

const RETRY_MS = 2000;

export interface SaltSocketParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly bus: MinionBus;
  readonly master: MasterCaller;
}

const forwarded = t.record({ tag: eventTag, data: t.any });

/** Fires on the bus. An event under the tag `fire_master` also holds events for the master, which wait while it is away. */
function firing({ bus, master, log }: SaltSocketParts): (event: SaltEvent) => void {
  const send = (tag: string, event: Dict): Promise<unknown> =>
    master.call('event.send', { tag, data: event.get('data') ?? null });
  const queue = new BeaconQueue({ kind: 'fire_master', send, onHeldUp() {} }, log);
  return ({ tag, data }) => {
    bus.fire(tag, data);
    if (tag !== 'fire_master') return;
    for (const event of t.list(forwarded).read(data.get('events') ?? [data])) queue.add(event.tag, dict(event));
  };
}

async function relay(socket: Socket, release: SaltRelease, { bus, log }: SaltSocketParts): Promise<void> {
  const ended = new AbortController();
  const { signal } = ended;
  socket
    .on('close', () => ended.abort())
    .on('error', () => {})
    .resume();
  try {
    for (let { cursor } = bus; !signal.aborted; ) {
      const page = await bus.read('*', cursor, signal);
      for (const event of page.events) socket.write(eventFrame(event, release));
      if (socket.writableNeedDrain) await once(socket, 'drain', { signal });
      cursor = page.cursor;
    }
  } catch (error) {
    if (codeOf(error) === 'EVENT_GAP') log.warn("A listener on the minion's bus fell too far behind, and was closed");
    socket.destroy();
  }
}

/** Serves until the signal aborts. A minion that stayed down would be out of reach, so it waits while Salt has the sockets. */
export async function keepSaltSockets(
  release: SaltRelease,
  parts: SaltSocketParts,
  signal: AbortSignal,
): Promise<void> {
  const { config, log } = parts;
  const hash = createHash(config.hash_type).update(str(config.opts.get('hash_id') ?? config.id));
  const stem = join(config.sock_dir, `minion_event_${hash.digest('hex').slice(0, 10)}`);
  const sockets = [
    { path: `${stem}_pub.ipc`, accept: (socket: Socket) => void relay(socket, release, parts) },
    { path: `${stem}_pull.ipc`, accept: firedEvents(firing(parts), log) },
  ];
  for (let failures = 0; !signal.aborted; await pause(RETRY_MS, signal)) {
    try {
      const server = await serveSaltSockets(sockets);
      if (!signal.aborted) await once(signal, 'abort');
      return await server.close();
    } catch (error) {
      if (failures++ === 0) log.error(`Salt's Python library cannot reach this minion for now. ${messageOf(error)}`);
    }
  }
}
