import { once } from 'node:events';
import { createServer, type Server, Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Logger } from '@muster/config';
import { zmtpOpening } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { Inbox } from './inbox.ts';
import { Peer, type Port } from './peer.ts';
import type { Tcp, TcpOptions } from './tcp.ts';

const STRANGER_SECONDS = 30;
const BACKLOG = 4096;
const ACCEPTS_PER_TURN = 64;

const TCP_OPTIONS: TcpOptions = {
  noDelay: 1,
  // The kernel ends a connection whose data or keepalive probes get no answer. Presence decides long before that.
  userTimeoutMs: 30_000,
  keepalive: 1,
  keepaliveIdleSeconds: 60,
  keepaliveIntervalSeconds: 10,
};

export interface ListenerOptions {
  /** What the peer's stock socket takes us for. */
  readonly socketType: 'ROUTER' | 'PUB';
  readonly ipv6: boolean;
  readonly maxStrangers: () => number;
  readonly onConnection: (connection: Peer) => void;
  readonly inbox: Inbox;
  readonly tcp: Tcp;
  readonly clock: Clock;
  readonly log: Logger;
}

/** As in ZeroMQ, a host may also be `*` or the name of a network interface. */
function addressOf(host: string, ipv6: boolean): string {
  if (host === '*') return ipv6 ? '::' : '0.0.0.0';
  return networkInterfaces()[host]?.find(({ family }) => (family === 'IPv6') === ipv6)?.address ?? host;
}

/**
 * A public port. A stock ROUTER or PUB cannot bound or drop a stranger, so this is a TCP server that speaks their ZMTP.
 */
export class Listener {
  readonly #server: Server;
  readonly #opening: Buffer;
  readonly #port: Port;
  readonly #peers = new Set<Peer>();
  /** Oldest first, each with the time when it is dropped. */
  readonly #strangers = new Map<Peer, number>();
  /** Those that have connected before `serve`. */
  #early: Socket[] | undefined = [];

  constructor(private readonly options: ListenerOptions) {
    const { inbox, tcp, log } = options;
    this.#opening = zmtpOpening(options.socketType);
    this.#server = createServer({ allowHalfOpen: true }, (socket) => this.#accept(socket));
    this.#port = {
      inbox,
      tcp,
      onTrusted: (peer) => this.#strangers.delete(peer),
      // Salt's link counts its own strangers.
      onFault: (peer, error) =>
        log[this.#strangers.has(peer) || peer.onBytes ? 'debug' : 'warn'](`Dropped a connection: ${messageOf(error)}`),
      onClosed: (peer) => {
        this.#peers.delete(peer);
        this.#strangers.delete(peer);
      },
    };
  }

  async bind(host: string, port: number): Promise<void> {
    const { ipv6, tcp, log } = this.options;
    try {
      await once(this.#server.listen({ host: addressOf(host, ipv6), port, backlog: BACKLOG }), 'listening');
      tcp.set(this.#server, TCP_OPTIONS);
    } catch (cause) {
      const address = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
      throw new MusterError('CANNOT_LISTEN', `Cannot listen on ${address}: ${messageOf(cause)}`, { cause });
    }
    this.#server.on('error', (error) => log.debug(`Could not accept a connection: ${messageOf(error)}`));
  }

  /** Begins to greet and read. */
  serve(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const socket of early) {
      if (socket.destroyed) continue;
      this.options.tcp.set(socket, TCP_OPTIONS);
      this.#open(socket);
    }
  }

  dropOverdueStrangers(): void {
    const now = this.options.clock.steady();
    for (const [peer, dueAt] of this.#strangers) {
      if (dueAt > now && this.#strangers.size <= this.options.maxStrangers()) return;
      peer.close();
    }
  }

  /** Calls no `onClose` handler, so that a master that stops does not report its minions as lost. */
  close(): void {
    this.#server.close();
    for (const socket of this.#early?.splice(0) ?? []) socket.destroy();
    for (const peer of this.#peers) peer.abandon();
  }

  #accept(socket: Socket): void {
    if (this.#early) {
      this.#early.push(socket.on('error', () => {}));
      return;
    }
    this.#open(socket);
    // Node accepts one connection in each turn of its loop. On a busy master, the others would time out in the backlog.
    for (let count = 1; count < ACCEPTS_PER_TURN; count++) {
      const fd = this.options.tcp.accept(this.#server);
      if (fd === undefined) return;
      this.#open(new Socket({ fd, allowHalfOpen: true }));
    }
  }

  #open(socket: Socket): void {
    const peer = new Peer(socket, this.#port);
    this.#peers.add(peer);
    this.#strangers.set(peer, this.options.clock.steady() + STRANGER_SECONDS * 1000);
    this.dropOverdueStrangers();
    peer.write(this.#opening);
    this.options.onConnection(peer);
  }
}
