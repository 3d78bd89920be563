import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { HEADER_BYTES, headerOf, MessageReader } from './local-framing.ts';
import type { Responder } from './rpc.ts';

export const LOCAL_LIMITS = {
  /** No further request of a client is taken while this much of its answers is unread, */
  unreadBytes: 1024 * 1024,
  /** or while this much of its requests is unanswered. */
  openBytes: 256 * 1024 * 1024,
  /** Answers to requests that were taken before can still add up. A client with this much unread is closed. */
  mostUnreadBytes: 384 * 1024 * 1024,
  /** While all clients together have more than this unread, those that have stopped reading are closed. */
  allUnreadBytes: 64 * 1024 * 1024,
  stalledMs: 5000,
};
export type LocalLimits = typeof LOCAL_LIMITS;

/** A small request counts as this much, so that their number is bounded too. */
const MIN_REQUEST_BYTES = 16 * 1024;
/** Node tells when a write is whole, so answers go in pieces, by which a slow client differs from a frozen one. */
const PIECE_BYTES = 256 * 1024;
const SLICE_MS = 5;

/** One client of a local socket. Its requests are taken no faster than it reads the answers. */
export class LocalPeer {
  unreadBytes = 0;
  /** Set whenever it has read something. The server clears it. */
  hasRead = true;
  readonly #closed = new AbortController();
  readonly #reader = new MessageReader();
  readonly #unsent: Buffer[] = [];
  #openBytes = 0;
  #isTaking = false;

  constructor(
    readonly socket: Socket,
    private readonly respond: Responder<AbortSignal>,
    private readonly limits: LocalLimits,
    private readonly onUnread: (peer: LocalPeer) => void,
  ) {
    // One connection may have any number of reads waiting.
    setMaxListeners(0, this.#closed.signal);
    socket.on('data', (chunk: Buffer) => {
      this.#reader.push(chunk);
      void this.#takeRequests();
    });
    socket.on('close', () => {
      this.#closed.abort();
      [this.#unsent.length, this.unreadBytes] = [0, 0];
    });
    // 'close' follows.
    socket.on('error', () => {});
  }

  get #hasRoom(): boolean {
    return this.unreadBytes < this.limits.unreadBytes && this.#openBytes < this.limits.openBytes;
  }

  async #takeRequests(): Promise<void> {
    if (this.#isTaking || !this.#hasRoom) {
      this.socket.pause();
      return;
    }
    this.#isTaking = true;
    try {
      for (let sliceEndsAt = performance.now() + SLICE_MS; this.#hasRoom; ) {
        const message = this.#reader.next();
        if (!message) break;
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
    void this.respond(message, this.#closed.signal).then((reply) => {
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
    this.unreadBytes += HEADER_BYTES + reply.length;
    if (isIdle) this.#writeOn();
    this.onUnread(this);
  }

  #writeOn(): void {
    this.hasRead = true;
    let [count, bytes] = [0, 0];
    while (count < this.#unsent.length && bytes < PIECE_BYTES) bytes += this.#unsent[count++]?.length ?? 0;
    const afterLast = (): void => {
      if (this.socket.destroyed) return;
      this.unreadBytes -= bytes;
      if (this.unreadBytes > 0) this.#writeOn();
      this.#goOn();
    };
    this.socket.cork();
    for (const piece of this.#unsent.splice(0, count)) this.socket.write(piece, --count === 0 ? afterLast : undefined);
    this.socket.uncork();
  }
}
