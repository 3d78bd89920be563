import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { HEADER_BYTES, headerOf, MessageReader } from './local-framing.ts';
import type { Responder } from './rpc.ts';

/** How one client is answered. */
export interface Guest {
  readonly respond: Responder<AbortSignal>;
  /** Whether a request of this size may be read. If not, the connection is closed. */
  takes?(bytes: number): boolean;
}

export interface PeerHost {
  readonly limits: { readonly unreadBytes: number; readonly openBytes: number };
  waitForTurn(): Promise<void> | undefined;
  countUnread(peer: LocalPeer, change: number): void;
}

/** A small request counts as this much, so that their number is bounded too. */
const MIN_REQUEST_BYTES = 16 * 1024;
/** Node tells when a write is whole, so answers go in pieces, by which a slow client differs from a frozen one. */
const PIECE_BYTES = 256 * 1024;
const SLICE_MS = 5;

/** One client of a local socket. Its requests are taken no faster than it reads the answers. */
export class LocalPeer {
  unreadBytes = 0;
  /** Counted up by the host, and set back whenever the client reads. */
  idleLooks = 0;
  readonly #closed = new AbortController();
  readonly #reader = new MessageReader();
  readonly #unsent: Buffer[] = [];
  #openBytes = 0;
  #isTaking = false;

  constructor(
    private readonly socket: Socket,
    private readonly guest: Guest,
    private readonly host: PeerHost,
  ) {
    // One connection may have any number of reads waiting.
    setMaxListeners(0, this.#closed.signal);
    socket.on('data', (chunk: Buffer) => {
      this.#reader.push(chunk);
      void this.#takeRequests();
    });
    socket.on('close', () => this.close());
    // 'close' follows.
    socket.on('error', () => {});
  }

  close(): void {
    this.socket.destroy();
    this.#closed.abort();
    this.#unsent.length = 0;
    this.#countUnread(-this.unreadBytes);
  }

  #countUnread(change: number): void {
    this.unreadBytes += change;
    this.host.countUnread(this, change);
  }

  get #hasRoom(): boolean {
    const { limits } = this.host;
    return this.unreadBytes < limits.unreadBytes && this.#openBytes < limits.openBytes;
  }

  async #takeRequests(): Promise<void> {
    if (this.#isTaking || !this.#hasRoom) {
      this.socket.pause();
      return;
    }
    this.#isTaking = true;
    try {
      for (let sliceEndsAt = performance.now() + SLICE_MS; this.#hasRoom; ) {
        const message = this.#reader.next(this.guest.takes);
        if (!message) break;
        const turn = this.host.waitForTurn();
        if (turn) await turn;
        this.#answer(message);
        // An answer that needs no waiting is made by then, and counts before the next request is taken.
        await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
        if (performance.now() < sliceEndsAt) continue;
        await yieldToLoop();
        sliceEndsAt = performance.now() + SLICE_MS;
      }
      this.#isTaking = false;
      if (this.#hasRoom) this.socket.resume();
    } catch {
      this.socket.destroy();
    }
  }

  #answer(message: Buffer): void {
    const bytes = Math.max(message.length, MIN_REQUEST_BYTES);
    this.#openBytes += bytes;
    void this.guest.respond(message, this.#closed.signal).then((reply) => {
      this.#openBytes -= bytes;
      if (reply && this.socket.writable) this.#send(reply);
      this.#goOn();
    });
  }

  #goOn(): void {
    if (!this.#isTaking && this.#hasRoom && !this.socket.destroyed) void this.#takeRequests();
  }

  #send(reply: Buffer): void {
    const isIdle = this.unreadBytes === 0;
    this.#unsent.push(headerOf(reply));
    for (let start = 0; start < reply.length; start += PIECE_BYTES)
      this.#unsent.push(reply.subarray(start, start + PIECE_BYTES));
    this.#countUnread(HEADER_BYTES + reply.length);
    if (isIdle) this.#writeOn();
  }

  #writeOn(): void {
    this.idleLooks = 0;
    let [count, bytes] = [0, 0];
    while (count < this.#unsent.length && bytes < PIECE_BYTES) bytes += this.#unsent[count++]?.length ?? 0;
    const afterLast = (): void => {
      if (this.socket.destroyed) return;
      this.#countUnread(-bytes);
      if (this.unreadBytes > 0) this.#writeOn();
      this.#goOn();
    };
    this.socket.cork();
    for (const piece of this.#unsent.splice(0, count)) this.socket.write(piece, --count === 0 ? afterLast : undefined);
    this.socket.uncork();
  }
}
