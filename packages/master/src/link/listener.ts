import { setImmediate as yieldToLoop } from 'node:timers/promises';
import type { Logger } from '@muster/config';
import { type Connection, MAX_SEALED_BYTES, ZmtpReader, zmtpFrame, zmtpOpening } from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import { Stream } from 'zeromq';
import type { Clock } from '../clock.ts';

const STRANGER_FRAME_BYTES = 1024;
const STRANGER_SECONDS = 30;
/** Timers and heartbeats get a turn after this many messages. */
const MESSAGES_PER_TURN = 64;
const NOTHING = Buffer.alloc(0);

const SOCKET_OPTIONS = {
  notify: true,
  linger: 0,
  backlog: 4096,
  // A send never waits: a peer whose queue is full has broken the flow control, and is dropped.
  sendTimeout: 0,
  sendHighWaterMark: 2000,
  receiveHighWaterMark: 256,
  // The kernel frees a connection that ZeroMQ cannot close because its backlog is stuck.
  tcpMaxRetransmitTimeout: 30_000,
  tcpKeepalive: 1,
  tcpKeepaliveIdle: 60,
  tcpKeepaliveInterval: 10,
  tcpKeepaliveCount: 3,
};

export interface ListenerOptions {
  /** What the peer's stock socket takes us for. */
  readonly socketType: 'ROUTER' | 'PUB';
  readonly ipv6: boolean;
  readonly maxStrangers: () => number;
  readonly onConnection: (connection: Connection) => void;
  readonly clock: Clock;
  readonly log: Logger;
}

/**
 * A public port. A stock ROUTER or PUB cannot bound or drop a stranger, so this is a raw STREAM socket that speaks
 * their ZMTP.
 */
export class Listener {
  readonly #socket: Stream;
  readonly #opening: Buffer;
  readonly #peers = new Map<string, Connection>();
  /** Oldest first, each with the time when it is dropped. */
  readonly #strangers = new Map<Connection, number>();

  constructor(private readonly options: ListenerOptions) {
    this.#socket = new Stream({ ...SOCKET_OPTIONS, ipv6: options.ipv6 });
    this.#opening = zmtpOpening(options.socketType);
  }

  async bind(host: string, port: number): Promise<void> {
    const address = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
    try {
      await this.#socket.bind(`tcp://${address}`);
    } catch (cause) {
      throw new MusterError('CANNOT_LISTEN', `Cannot listen on ${address}: ${messageOf(cause)}`, { cause });
    }
  }

  /** Reads until the socket is closed. */
  async serve(): Promise<void> {
    let received = 0;
    for await (const [routingId, bytes] of this.#socket) {
      this.#receive(routingId, bytes);
      if (++received % MESSAGES_PER_TURN === 0) await yieldToLoop();
    }
  }

  dropOverdueStrangers(): void {
    const now = this.options.clock.steady();
    for (const [connection, dueAt] of this.#strangers) {
      if (dueAt > now && this.#strangers.size <= this.options.maxStrangers()) return;
      connection.close();
    }
  }

  /** Calls no `onClose` handler, so that a master that stops does not report its minions as lost. */
  close(): void {
    this.#peers.clear();
    this.#strangers.clear();
    this.#socket.close();
  }

  #receive(routingId: Buffer, bytes: Buffer): void {
    const key = routingId.toString('latin1');
    const connection = this.#peers.get(key);
    if (!connection) {
      // An empty message is a connect, or the late notice of a close, in which case greeting it fails.
      if (bytes.length === 0) this.#open(key, routingId);
      else this.#write(routingId, NOTHING);
      return;
    }
    if (bytes.length === 0) {
      this.#forget(key);
      return;
    }
    const { reader } = connection;
    try {
      reader.push(bytes);
      for (let message = reader.next(); message && connection.isOpen; message = reader.next())
        connection.onMessage(message);
      connection.onBytes?.();
    } catch (error) {
      // Salt's link counts its own strangers.
      const level = this.#strangers.has(connection) || connection.onBytes ? 'debug' : 'warn';
      this.options.log[level](`Dropped a connection: ${messageOf(error)}`);
      connection.close();
    }
  }

  #open(key: string, routingId: Buffer): void {
    const reader = new ZmtpReader(STRANGER_FRAME_BYTES);
    const isOpen = (): boolean => this.#peers.get(key) === connection;
    const connection: Connection = {
      onMessage() {},
      onClose() {},
      get isOpen() {
        return isOpen();
      },
      reader,
      send: (message) => connection.write(zmtpFrame(message)),
      write: (frames) => {
        if (isOpen()) this.#write(routingId, frames, connection);
      },
      trust: () => {
        reader.maxFrameBytes = MAX_SEALED_BYTES;
        this.#strangers.delete(connection);
      },
      close: () => {
        if (!isOpen()) return;
        this.#write(routingId, NOTHING);
        this.#forget(key);
      },
    };
    this.#peers.set(key, connection);
    this.#strangers.set(connection, this.options.clock.steady() + STRANGER_SECONDS * 1000);
    this.dropOverdueStrangers();
    this.#write(routingId, this.#opening, connection);
    this.options.onConnection(connection);
  }

  /** An empty message closes the connection. */
  #write(routingId: Buffer, bytes: Buffer, closeOnFailure?: Connection): void {
    if (!this.#socket.closed) this.#socket.send([routingId, bytes]).catch(() => closeOnFailure?.close());
  }

  #forget(key: string): void {
    const connection = this.#peers.get(key);
    if (!connection) return;
    this.#peers.delete(key);
    this.#strangers.delete(connection);
    connection.onClose();
  }
}
