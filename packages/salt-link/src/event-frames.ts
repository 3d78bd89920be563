// On Salt's event sockets, a frame is the msgpack of `{head: {}, body}`, whose body is a tag, two line feeds and the
// msgpack of the data. Some releases put the frame's length before it.
import { ByteQueue, eventTag, headerOf, LimitError, MESSAGE_LIMITS, ProtocolError } from '@muster/protocol';
import { type Dict, t } from '@muster/values';
import { pack, unpack } from './codec.ts';

export type SaltRelease = 3006 | 3008;

export interface SaltEvent {
  readonly tag: string;
  readonly data: Dict;
}

const TAG_END = '\n\n';
/** All of a frame that comes before its body. */
const OPENING = /* @__PURE__ */ Buffer.from('\x82\xa4head\x80\xa4body', 'latin1');
const LENGTH_BYTES = 4;
const BIN_32 = 0xc6;
/** How many bytes hold the size after each of msgpack's markers for binary and text. */
const SIZE_BYTES: Readonly<Record<number, number>> = { 196: 1, 197: 2, 198: 4, 217: 1, 218: 2, 219: 4 };
/** Salt trims an event at 1 MiB unless its `max_event_size` is raised. */
const MAX_FIRED_BYTES = 32 * 1024 * 1024;
/** Leaves room for the messages that carry the data on. */
const DATA_LIMITS = { ...MESSAGE_LIMITS, depth: MESSAGE_LIMITS.depth - 8 };

/** What a listener of that release reads. */
export function eventFrame({ tag, data }: SaltEvent, release: SaltRelease): Buffer {
  const body = Buffer.concat([Buffer.from(tag + TAG_END), pack(data, { hasBinary: true })]);
  const frame = Buffer.concat([OPENING, Buffer.of(BIN_32), headerOf(body), body]);
  return release === 3006 ? Buffer.concat([headerOf(frame), frame]) : frame;
}

export function readEvent(body: Buffer): SaltEvent {
  const end = body.indexOf(TAG_END);
  if (end < 0) throw new ProtocolError('an event has no tag');
  return {
    tag: eventTag.read(body.toString('utf8', 0, end)),
    data: t.dict.read(unpack(body.subarray(end + TAG_END.length), DATA_LIMITS)),
  };
}

/** Reads the frames of any release, since no length within the limit begins as a frame does. */
export class FrameReader extends ByteQueue {
  /** The body of the next whole frame, if one has arrived. */
  next(): Buffer | undefined {
    const first = this.peek(1)?.[0];
    if (first === undefined) return undefined;
    const start = first === OPENING[0] ? 0 : LENGTH_BYTES;
    const markerAt = start + OPENING.length;
    const opening = this.peek(markerAt + 1);
    if (!opening) return undefined;
    const marker = opening.readUInt8(markerAt);
    const sizeBytes = marker >> 5 === 0b101 ? 0 : SIZE_BYTES[marker];
    if (sizeBytes === undefined || !opening.subarray(start, markerAt).equals(OPENING))
      throw new ProtocolError("it is not one of Salt's frames");
    const bodyAt = markerAt + 1 + sizeBytes;
    const header = this.peek(bodyAt);
    if (!header) return undefined;
    const size = sizeBytes === 0 ? marker & 0x1f : header.readUIntBE(markerAt + 1, sizeBytes);
    if (size > MAX_FIRED_BYTES) throw new LimitError(`an event of ${size} bytes is too large`);
    return this.take(bodyAt + size)?.subarray(bodyAt);
  }
}
