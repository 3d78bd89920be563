import { ByteQueue } from './byte-queue.ts';
import { ProtocolError } from './errors.ts';

const GREETING_BYTES = 64;
const FLAG = { more: 1, long: 2, command: 4 };
const MAX_SHORT_FRAME = 255;
const MAX_COMMAND_BYTES = 1024;

function headerBytes(length: number): number {
  return length > MAX_SHORT_FRAME ? 9 : 2;
}

/** Gives the offset after the frame. */
function putFrame(target: Buffer, offset: number, body: Buffer | string, length: number, flags: number): number {
  const isLong = length > MAX_SHORT_FRAME;
  target[offset] = isLong ? flags | FLAG.long : flags;
  if (isLong) target.writeBigUInt64BE(BigInt(length), offset + 1);
  else target[offset + 1] = length;
  const start = offset + headerBytes(length);
  if (typeof body === 'string') target.write(body, start);
  else target.set(body, start);
  return start + length;
}

export function zmtpFrame(body: Buffer, flags = 0): Buffer {
  const frame = Buffer.allocUnsafe(headerBytes(body.length) + body.length);
  putFrame(frame, 0, body, body.length, flags);
  return frame;
}

/** A message of several frames. Text goes as UTF-8. */
export function zmtpMessage(bodies: readonly (Buffer | string)[]): Buffer {
  const frames = bodies.map((body) => ({ body, length: Buffer.byteLength(body) }));
  const message = Buffer.allocUnsafe(frames.reduce((sum, { length }) => sum + headerBytes(length) + length, 0));
  let offset = 0;
  for (const [index, { body, length }] of frames.entries())
    offset = putFrame(message, offset, body, length, index < frames.length - 1 ? FLAG.more : 0);
  return message;
}

/** A frame that another of the same message follows. */
export function zmtpLeadingFrame(body: Buffer): Buffer {
  return zmtpFrame(body, FLAG.more);
}

/** A stock socket answers with a PONG that repeats the context, once it has read all that came before. */
export function zmtpPing(context: Buffer): Buffer {
  return zmtpFrame(Buffer.concat([Buffer.from('\x04PING\0\0', 'latin1'), context]), FLAG.command);
}

/** The answer to a command, if that is a PING. */
export function zmtpPong(command: Buffer): Buffer | undefined {
  if (command.toString('latin1', 0, 5) !== '\x04PING') return undefined;
  // The context follows two bytes of time to live.
  return zmtpFrame(Buffer.concat([Buffer.from('\x04PONG', 'latin1'), command.subarray(7)]), FLAG.command);
}

/** What a ZMTP 3.0 socket with the NULL mechanism says first: its greeting and its READY command. */
export function zmtpOpening(socketType: 'ROUTER' | 'PUB'): Buffer {
  const greeting = Buffer.alloc(GREETING_BYTES);
  greeting[0] = 0xff;
  greeting.write('\x7f\x03\x00NULL', 9, 'latin1');
  const ready = `\x05READY\x0bSocket-Type\x00\x00\x00${String.fromCharCode(socketType.length)}${socketType}`;
  return Buffer.concat([greeting, zmtpFrame(Buffer.from(ready, 'latin1'), FLAG.command)]);
}

/**
 * Reads what a stock ZeroMQ socket sends. Only messages of one frame exist here, so the limit on a frame bounds the
 * memory of a connection, which libzmq's own limit does not.
 */
export class ZmtpReader {
  readonly #queue = new ByteQueue();
  #stage: 'greeting' | 'ready' | 'messages' = 'greeting';

  /** A REQ socket puts an empty frame before each message. With this set, such frames are passed over. */
  skipsDelimiters = false;
  /** Hears READY and every later command. */
  onCommand: ((command: Buffer) => void) | undefined;

  /** The limit may be raised once the peer has signed in. */
  constructor(public maxFrameBytes: number) {}

  get heldBytes(): number {
    return this.#queue.length;
  }

  push(bytes: Buffer): void {
    this.#queue.push(bytes);
  }

  /** The next whole message, if one has arrived. */
  next(): Buffer | undefined {
    if (this.#stage === 'greeting' && !this.#readGreeting()) return undefined;
    for (let frame = this.#readFrame(); frame; frame = this.#readFrame()) {
      if (this.#stage === 'messages') {
        if (!frame.isCommand) return frame.body;
        this.onCommand?.(frame.body);
      } else if (frame.isCommand && frame.body.toString('latin1', 0, 6) === '\x05READY') {
        this.#stage = 'messages';
        this.onCommand?.(frame.body);
      } else {
        throw new ProtocolError('the peer did not send READY');
      }
    }
    return undefined;
  }

  #readGreeting(): boolean {
    if ((this.#queue.peek(1)?.[0] ?? 0xff) !== 0xff) throw new ProtocolError('the peer does not speak ZMTP');
    const greeting = this.#queue.take(GREETING_BYTES);
    if (!greeting) return false;
    const isVersion3 = (greeting.readUInt8(9) & 1) === 1 && greeting.readUInt8(10) >= 3;
    if (!isVersion3 || greeting.toString('latin1', 12, 17) !== 'NULL\0') {
      throw new ProtocolError('the peer does not speak ZMTP 3 with the NULL mechanism');
    }
    this.#stage = 'ready';
    return true;
  }

  #readFrame(): { isCommand: boolean; body: Buffer } | undefined {
    while (this.skipsDelimiters && this.#queue.peek(2)?.readUInt16BE() === FLAG.more << 8) this.#queue.take(2);
    const flags = this.#queue.peek(1)?.[0];
    if (flags === undefined || (this.skipsDelimiters && this.#queue.length < 2)) return undefined;
    if (flags & ~(FLAG.long | FLAG.command)) throw new ProtocolError('the peer sent a message of several frames');
    const header = this.#queue.peek(flags & FLAG.long ? 9 : 2);
    if (!header) return undefined;
    const length = flags & FLAG.long ? Number(header.readBigUInt64BE(1)) : header.readUInt8(1);
    const isCommand = (flags & FLAG.command) !== 0;
    if (length > (isCommand ? MAX_COMMAND_BYTES : this.maxFrameBytes)) {
      throw new ProtocolError(`the peer announced a frame of ${length} bytes`);
    }
    const frame = this.#queue.take(header.length + length);
    return frame && { isCommand, body: frame.subarray(header.length) };
  }
}
