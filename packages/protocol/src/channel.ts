import type { Plain, Value } from '@muster/values';
import { Cipher, TAG_BYTES } from './cipher.ts';
import { decode, encode } from './codec.ts';
import { LimitError, ProtocolError } from './errors.ts';
import type { SessionKeys } from './noise.ts';
import { MESSAGE_LIMITS } from './scan.ts';

export const STREAMS = ['request', 'reply', 'publish'] as const;
export type StreamName = (typeof STREAMS)[number];

const KIND = { lastPart: 0, part: 1, credit: 2, signal: 3, rider: 4 };

/** Noise's limit for one sealed message. */
export const MAX_SEALED_BYTES = 65_535;
const PART_BYTES = MAX_SEALED_BYTES - TAG_BYTES - 1;
/** What may be in flight on one stream. A heartbeat never waits behind more than this. */
const WINDOW_BYTES = 256 * 1024;
const CREDIT_BYTES = WINDOW_BYTES / 4;
/** Small frames count as this much, so that the window also bounds their number. */
const MIN_FRAME_COST = 1024;
/** A rider's length is one byte. */
const MAX_RIDER_BYTES = 255;

interface Outgoing {
  readonly cipher: Cipher;
  readonly queue: Buffer[];
  inFlight: number;
}

interface Incoming {
  readonly cipher: Cipher;
  parts: Buffer[];
  bytes: number;
  uncredited: number;
}

export interface ChannelEnds {
  write(stream: StreamName, frame: Buffer): void;
  onMessage(stream: StreamName, message: Buffer): void;
  onSignal(signal: Value): void;
  /** Whether to give credit for more of a message of which `bytes` have arrived. If not, call `giveCredit` later. */
  wantsMore?(bytes: number): boolean;
}

/**
 * The three sealed streams of a session, seen from one side. Messages go in order, in parts, as the receiver gives
 * credit. Signals are small and overtake them. A rider is a small reply that travels inside the next frame of either
 * stream, since a frame of its own costs both ends far more than its bytes do.
 */
export class Channel {
  readonly #outgoing: Partial<Record<StreamName, Outgoing>> = {};
  readonly #incoming: Partial<Record<StreamName, Incoming>> = {};
  readonly #creditStream: StreamName;
  #rider: Buffer | undefined;
  /** Bytes that wait for credit. */
  backlog = 0;

  constructor(
    side: 'master' | 'minion',
    keys: SessionKeys,
    private readonly ends: ChannelEnds,
  ) {
    this.#creditStream = side === 'master' ? 'reply' : 'request';
    for (const stream of STREAMS) {
      const cipher = new Cipher(keys[stream]);
      if ((stream === 'request') === (side === 'minion')) this.#outgoing[stream] = { cipher, queue: [], inFlight: 0 };
      else this.#incoming[stream] = { cipher, parts: [], bytes: 0, uncredited: 0 };
    }
  }

  /** What waits to be sent, and what has arrived of unfinished messages. */
  get heldBytes(): number {
    const { request, reply, publish } = this.#incoming;
    return this.backlog + (request?.bytes ?? 0) + (reply?.bytes ?? 0) + (publish?.bytes ?? 0);
  }

  send(stream: StreamName, message: Buffer): void {
    this.#outgoingOf(stream).queue.push(message);
    this.backlog += message.length;
    this.#drain(stream);
  }

  /** For a reply that can wait for the next frame, to a minion that takes riders. Only one waits at a time. */
  sendAsRider(reply: Buffer): void {
    if (this.#rider || reply.length > MAX_RIDER_BYTES) this.send('reply', reply);
    else this.#rider = reply;
  }

  signal(stream: StreamName, signal: Plain): void {
    this.#write(stream, KIND.signal, encode(signal));
  }

  /** Gives the credit that is due, if any. */
  giveCredit(stream: StreamName): void {
    const incoming = this.#incoming[stream];
    if (!incoming || incoming.uncredited < CREDIT_BYTES) return;
    const credit = Buffer.alloc(5);
    credit[0] = STREAMS.indexOf(stream);
    credit.writeUInt32BE(incoming.uncredited, 1);
    incoming.uncredited = 0;
    this.#write(this.#creditStream, KIND.credit, credit);
  }

  /** Throws if the frame is not the next one of its stream. The session must then end. */
  receive(stream: StreamName, frame: Buffer): void {
    const incoming = this.#incoming[stream];
    if (!incoming) throw new ProtocolError(`nothing arrives on the ${stream} stream here`);
    const opened = incoming.cipher.open(frame);
    const plaintext = opened[0] === KIND.rider && stream !== 'request' ? this.#takeRider(opened) : opened;
    const kind = plaintext[0];
    const body = plaintext.subarray(1);
    if (kind === KIND.signal) this.ends.onSignal(decode(body));
    else if (kind === KIND.credit) this.#takeCredit(body);
    else if (kind === KIND.part && body.length >= MIN_FRAME_COST) this.#takePart(stream, incoming, body, false);
    else if (kind === KIND.lastPart) this.#takePart(stream, incoming, body, true);
    else throw new ProtocolError('a frame is of no known kind');
  }

  #outgoingOf(stream: StreamName | undefined): Outgoing {
    const outgoing = stream && this.#outgoing[stream];
    if (!outgoing) throw new ProtocolError(`nothing is sent on the ${stream} stream here`);
    return outgoing;
  }

  #write(stream: StreamName, kind: number, body: Buffer): void {
    const rider = this.#rider && 2 + this.#rider.length + body.length <= PART_BYTES ? this.#rider : undefined;
    const start = rider ? 2 + rider.length : 0;
    const plaintext = Buffer.allocUnsafe(start + 1 + body.length);
    if (rider) {
      this.#rider = undefined;
      plaintext[0] = KIND.rider;
      plaintext[1] = rider.length;
      plaintext.set(rider, 2);
    }
    plaintext[start] = kind;
    plaintext.set(body, start + 1);
    this.ends.write(stream, this.#outgoingOf(stream).cipher.seal(plaintext));
  }

  /** Gives the frame that carried it. */
  #takeRider(plaintext: Buffer): Buffer {
    const end = 2 + (plaintext[1] ?? 0);
    if (plaintext.length <= end) throw new ProtocolError('a frame ends within its rider');
    this.ends.onMessage('reply', plaintext.subarray(2, end));
    return plaintext.subarray(end);
  }

  #drain(stream: StreamName): void {
    const outgoing = this.#outgoingOf(stream);
    for (let message = outgoing.queue[0]; message && outgoing.inFlight < WINDOW_BYTES; message = outgoing.queue[0]) {
      const isLast = message.length <= PART_BYTES;
      const part = isLast ? message : message.subarray(0, PART_BYTES);
      if (isLast) outgoing.queue.shift();
      else outgoing.queue[0] = message.subarray(PART_BYTES);
      outgoing.inFlight += Math.max(part.length, MIN_FRAME_COST);
      this.backlog -= part.length;
      this.#write(stream, isLast ? KIND.lastPart : KIND.part, part);
    }
  }

  #takeCredit(body: Buffer): void {
    const stream = body.length === 5 ? STREAMS[body.readUInt8(0)] : undefined;
    const outgoing = this.#outgoingOf(stream);
    outgoing.inFlight -= body.readUInt32BE(1);
    if (outgoing.inFlight < 0) throw new ProtocolError('the peer gave credit for more than was sent');
    if (stream) this.#drain(stream);
  }

  #takePart(stream: StreamName, incoming: Incoming, body: Buffer, isLast: boolean): void {
    incoming.bytes += body.length;
    if (incoming.bytes > MESSAGE_LIMITS.bytes) throw new LimitError(`a message is over ${MESSAGE_LIMITS.bytes} bytes`);
    if (incoming.uncredited >= WINDOW_BYTES) throw new ProtocolError('the peer sent a part that it had no credit for');
    incoming.uncredited += Math.max(body.length, MIN_FRAME_COST);
    if (incoming.uncredited >= CREDIT_BYTES && (isLast || (this.ends.wantsMore?.(incoming.bytes) ?? true)))
      this.giveCredit(stream);
    incoming.parts.push(body);
    if (!isLast) return;
    const message = incoming.parts.length === 1 ? body : Buffer.concat(incoming.parts);
    incoming.parts = [];
    incoming.bytes = 0;
    this.ends.onMessage(stream, message);
  }
}
