import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { controlMethods, RpcClient } from '@muster/protocol';
import { Subscriber } from 'zeromq';

const UNREAD_PAGES = 20;
const ASK_MS = 2000;

const rest = (ms, signal) => sleep(ms, undefined, { signal }).catch(() => {});

/** Subscribes to `events.ipc` and never reads. ZeroMQ connects it again after each restart of the master. */
export function stallOnPublisher({ paths }, signal) {
  const socket = new Subscriber({ linger: 0, receiveHighWaterMark: 1 });
  socket.subscribe();
  socket.connect(`ipc://${paths.eventSocket}`);
  signal.addEventListener('abort', () => socket.close());
}

/** Asks the control socket for pages of events, and never reads the answers. */
export async function stallOnControlSocket({ paths }, signal) {
  while (!signal.aborted) {
    const socket = connect(paths.controlSocket).pause();
    socket.on('error', () => {});
    const rpc = new RpcClient(controlMethods, (message) => {
      const header = Buffer.alloc(4);
      header.writeUInt32BE(message.length);
      socket.write(Buffer.concat([header, message]));
    });
    for (let pages = 0; pages < UNREAD_PAGES && !socket.destroyed && !signal.aborted; pages++) {
      rpc.call('events.read', { tag: '*', since: 'oldest' }).catch(() => {});
      await rest(ASK_MS, signal);
    }
    socket.destroy();
  }
}

/**
 * Stalls for seconds at a time, and resumes from its cursor. It reads what the record has read before it, perhaps before
 * a crash, and so also shows that what was announced has stayed stored.
 */
export async function trail({ connection }, history, random, signal) {
  const { events, trailed } = history;
  for (let next = 0; !signal.aborted; await rest(random.between(1000, 6000), signal)) {
    try {
      for (const end = events.length; next + 1 < end && !signal.aborted; ) {
        const page = await connection.read('events.read', { tag: '*', since: events[next].cursor }, signal);
        for (const { cursor, tag } of page?.events.slice(0, end - next - 1) ?? []) {
          const recorded = events[++next];
          trailed.events++;
          if (cursor !== recorded.cursor || tag !== recorded.tag) trailed.differences.push({ cursor, tag, recorded });
        }
      }
    } catch (error) {
      if (error.code !== 'EVENT_GAP') throw error;
      trailed.gaps++;
      next = events.length - 1;
    }
  }
}
