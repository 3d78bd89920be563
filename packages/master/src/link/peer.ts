import type { Socket } from 'node:net';
import { type Connection, type LinkState, MAX_SEALED_BYTES, ZmtpReader, zmtpFrame } from '@muster/protocol';
import type { Inbox, Reader } from './inbox.ts';
import type { Tcp } from './tcp.ts';

const STRANGER_FRAME_BYTES = 1024;
/** With this many pieces unread, each of up to 64 KiB, the rest is left with the kernel. */
const MAX_UNREAD = 2;
/** A write never waits. A peer that leaves this many unsent has broken the flow control, and is dropped. */
const MAX_UNSENT = 2000;
const REQ_SOCKET = Buffer.from('\x0bSocket-Type\0\0\0\x03REQ', 'latin1');

/** What the peers of one port share. */
export interface Port {
  readonly inbox: Inbox;
  readonly tcp: Tcp;
  onTrusted(peer: Peer): void;
  /** A handler has thrown, and the peer is about to be closed. */
  onFault(peer: Peer, error: unknown): void;
  onClosed(peer: Peer): void;
}

export type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>;

function ignore(): void {}

/** One TCP connection to a public port, as ZMTP messages. */
export class Peer implements Connection, Reader {
  onMessage: (message: Buffer) => void = ignore;
  onClose: () => void = ignore;
  onBytes?: () => void;
  isOpen = true;
  readonly reader = new ZmtpReader(STRANGER_FRAME_BYTES);
  #unread: Buffer[] = [];
  #unsent = 0;
  #hasEnded = false;
  #keepaliveSeconds: number | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly port: Port,
  ) {
    const onEnd = (): void => {
      this.#hasEnded = true;
      if (this.isOpen) port.inbox.add(this);
    };
    socket.on('end', onEnd).on('close', onEnd).on('error', ignore);
    socket.on('data', (bytes: Buffer) => {
      if (this.#unread.push(bytes) >= MAX_UNREAD) socket.pause();
      port.inbox.add(this);
    });
  }

  /** Calls back if the peer turns out to be a REQ socket, as Salt's minions and clients are. */
  ifRequester(take: () => void): void {
    this.reader.onCommand = (ready) => {
      this.reader.onCommand = undefined;
      if (ready.includes(REQ_SOCKET)) take();
    };
  }

  get ends(): Ends {
    return this.socket;
  }

  /** Handles all that has arrived, and then the end of the connection if that has come. */
  read(): void {
    if (!this.isOpen) return;
    const { reader } = this;
    const pieces = this.#unread;
    this.#unread = [];
    if (pieces.length >= MAX_UNREAD) this.socket.resume();
    try {
      for (const bytes of pieces) reader.push(bytes);
      for (let message = reader.next(); message && this.isOpen; message = reader.next()) this.onMessage(message);
      if (pieces.length > 0) this.onBytes?.();
    } catch (error) {
      this.port.onFault(this, error);
      this.#hasEnded = true;
    }
    if (this.#hasEnded) this.close();
  }

  send(message: Buffer): void {
    this.write(zmtpFrame(message));
  }

  write(frames: Buffer): void {
    const { socket } = this;
    if (!socket.writable) return;
    if (socket.writableLength === 0) socket.write(frames);
    else if (++this.#unsent > MAX_UNSENT) socket.destroy();
    else socket.write(frames, () => this.#unsent--);
  }

  trust(): void {
    this.reader.maxFrameBytes = MAX_SEALED_BYTES;
    this.port.onTrusted(this);
  }

  linkState(): LinkState | undefined {
    return this.port.tcp.stateOf(this.socket);
  }

  keepAliveEvery(seconds: number): void {
    if (seconds === this.#keepaliveSeconds) return;
    this.#keepaliveSeconds = seconds;
    // After a probe the kernel sleeps for the interval, even if the probe is answered.
    this.port.tcp.set(this.socket, { keepaliveIdleSeconds: seconds, keepaliveIntervalSeconds: seconds });
  }

  close(): void {
    if (!this.isOpen) return;
    this.abandon();
    this.onClose();
  }

  /** Closes without calling `onClose`. */
  abandon(): void {
    this.isOpen = false;
    this.#unread = [];
    this.socket.destroy();
    this.port.onClosed(this);
  }
}
