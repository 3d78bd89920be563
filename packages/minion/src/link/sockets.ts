import { isIPv6 } from 'node:net';
import { MAX_SEALED_BYTES, TOKEN_BYTES } from '@muster/protocol';
import { codeOf } from '@muster/values';
import type { Dealer, Observer, Subscriber } from 'zeromq';

/** Lets the kernel send two SYNs. Its later ones are too far apart for a minion that has to be back quickly. */
const CONNECT_TIMEOUT_MS = 2000;

export function socketOptions(address: string) {
  return {
    ipv6: isIPv6(address),
    linger: 0,
    // A session does not outlive its connections, so reconnecting is not ZeroMQ's business.
    reconnectInterval: -1,
    connectTimeout: CONNECT_TIMEOUT_MS,
    // A proxy may accept a connection that leads nowhere.
    handshakeInterval: CONNECT_TIMEOUT_MS,
    maxMessageSize: TOKEN_BYTES + MAX_SEALED_BYTES,
    tcpMaxRetransmitTimeout: 30_000,
    tcpKeepalive: 1,
    tcpKeepaliveIdle: 60,
    tcpKeepaliveInterval: 10,
    tcpKeepaliveCount: 3,
  };
}

export interface SocketWatcher {
  onGreeting(): void;
  onFrame(frame: Buffer): void;
  /** `wasConnected` is false when no ZeroMQ peer ever answered. */
  onClose(wasConnected: boolean): void;
  onError(error: unknown): void;
}

/**
 * Sockets with a monitor that nobody reads. zeromq.js leaves one when a signal, such as the end of a job's process,
 * interrupts its setting up. Closing such a socket blocks libzmq's reaper thread for ever. No socket is freed after
 * that, and some hundred attempts later the minion could never connect again. So these are kept, also from the collector.
 */
const unclosable = new Set<Dealer | Subscriber>();

function eventsOf(socket: Dealer | Subscriber): Observer {
  try {
    return socket.events;
  } catch (error) {
    // With this error libzmq has removed the monitor itself.
    if (codeOf(error) !== 'EADDRINUSE') unclosable.add(socket);
    throw error;
  }
}

export function closeSocket(socket: Dealer | Subscriber | undefined): void {
  if (socket && !unclosable.has(socket)) socket.close();
}

/** Connects a stock socket and reports its frames, until it is closed. Nothing tells of a connection that fails or ends. */
export function readSocket(socket: Dealer | Subscriber, endpoint: string, watcher: SocketWatcher): void {
  const readFrames = async (): Promise<void> => {
    for await (const [frame] of socket) if (frame) watcher.onFrame(frame);
  };
  socket.connect(endpoint);
  readFrames().catch(watcher.onError);
}

/** The same, and reports all that happens to the connection. That takes two further ZeroMQ sockets. */
export function watchSocket(socket: Dealer | Subscriber, endpoint: string, watcher: SocketWatcher): void {
  const events = eventsOf(socket);
  const readEvents = async (): Promise<void> => {
    let wasConnected = false;
    for await (const { type } of events) {
      wasConnected ||= type === 'handshake';
      if (type === 'handshake') watcher.onGreeting();
      if (type === 'disconnect' || type === 'close') watcher.onClose(wasConnected);
    }
  };
  readEvents().catch(watcher.onError);
  readSocket(socket, endpoint, watcher);
}
