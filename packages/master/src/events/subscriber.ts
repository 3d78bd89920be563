import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import {
  BACKOFF,
  LimitError,
  pause,
  retryDelay,
  tags,
  ZmtpReader,
  zmtpMessage,
  zmtpOpening,
  zmtpPong,
} from '@muster/protocol';
import { codeOf, dict, dumpJson, messageOf } from '@muster/values';
import type { Store } from '../store/store.ts';
import type { EventPages } from './pages.ts';
import { Subscriptions } from './subscriptions.ts';

/** The longest tag in UTF-8, after the byte that says whether it is subscribed or cancelled. */
const MAX_FRAME_BYTES = 4 * 1024 + 1;
const [CANCEL, SUBSCRIBE] = [0, 1];
const LINGER_MS = 1000;

export interface SubscriberParts {
  readonly store: Store;
  readonly pages: EventPages;
  /** It has missed events, or is turned away. */
  onTrouble(kind: 'gap' | 'closed', why: string): void;
}

/** One stock SUB socket. It is sent the next page once it has taken the last, from wherever in the store it has got to. */
export class Subscriber {
  readonly #subscriptions = new Subscriptions();
  readonly #reader = new ZmtpReader(MAX_FRAME_BYTES);
  readonly #ended = new AbortController();
  #hasBegun = false;
  #cursor: string | undefined;

  /** With a `refusal`, it is told that as soon as it has subscribed to something. */
  constructor(
    private readonly socket: Socket,
    private readonly parts: SubscriberParts,
    private readonly refusal?: string,
  ) {
    this.#reader.onCommand = (command) => {
      const pong = zmtpPong(command);
      if (pong && !socket.writableNeedDrain) socket.write(pong);
    };
    socket.on('data', (bytes: Buffer) => this.#receive(bytes));
    socket.on('close', () => this.#ended.abort());
    // 'close' follows.
    socket.on('error', () => {});
    socket.write(zmtpOpening('PUB'));
  }

  #receive(bytes: Buffer): void {
    try {
      this.#reader.push(bytes);
      for (let message = this.#reader.next(); message; message = this.#reader.next()) {
        if (message[0] === CANCEL) this.#subscriptions.remove(message.subarray(1));
        if (message[0] !== SUBSCRIBE) continue;
        this.#subscriptions.add(message.subarray(1));
        if (this.refusal) throw new LimitError(this.refusal);
        if (!this.#hasBegun) void this.#follow();
      }
    } catch (error) {
      this.#turnAway(messageOf(error));
    }
  }

  async #follow(): Promise<void> {
    const { signal } = this.#ended;
    this.#hasBegun = true;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const more = await this.#sendPage();
        failures = 0;
        if (this.socket.writableNeedDrain) await once(this.socket, 'drain', { signal });
        if (more) await yieldToLoop();
      } catch {
        // The store has the events, so one that does not answer now loses none.
        await pause(retryDelay(BACKOFF.storage, failures++), signal);
      }
    }
  }

  async #sendPage(): Promise<boolean> {
    const { store, pages } = this.parts;
    const { signal } = this.#ended;
    this.#cursor ??= await store.latestCursor();
    try {
      const { events, cursor, more } = await pages.read(
        (tag) => this.#subscriptions.matches(tag),
        this.#cursor,
        signal,
      );
      this.#write(events.map((event) => event.zmtp()));
      this.#cursor = cursor;
      return more;
    } catch (error) {
      if (codeOf(error) !== 'EVENT_GAP') throw error;
      const { cursor: after, message } = await pages.gapAfter(this.#cursor, 'subscriber');
      this.#tellGap(message, after);
      this.parts.onTrouble('gap', message);
      this.#cursor = after;
      return true;
    }
  }

  #write(messages: readonly Buffer[]): void {
    if (this.#ended.signal.aborted) return;
    this.socket.cork();
    for (const message of messages) this.socket.write(message);
    this.socket.uncork();
  }

  #tellGap(message: string, cursor: string): void {
    const tag = this.#subscriptions.passing(tags.eventGap);
    this.#write([zmtpMessage([tag, dumpJson(dict({ message, cursor })), cursor])]);
  }

  #turnAway(why: string): void {
    const close = (cursor: string): void => {
      this.#tellGap(`The master has closed this connection: ${why}`, cursor);
      this.#ended.abort();
      this.socket.end();
      setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
    };
    this.socket.removeAllListeners('data');
    this.parts.onTrouble('closed', why);
    if (this.#cursor) close(this.#cursor);
    else this.parts.store.latestCursor().then(close, () => this.socket.destroy());
  }
}
