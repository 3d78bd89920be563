import { asBuffer, decode, Encoded, encode, MESSAGE_LIMITS, scan, zmtpMessage } from '@muster/protocol';
import { dumpJson, once } from '@muster/values';
import type { StoredEvent } from '../store/store.ts';

/** In the answer to `events.read`, the data lies four levels down. */
const DATA_LIMITS = { ...MESSAGE_LIMITS, depth: MESSAGE_LIMITS.depth - 4 };

/** An event in the forms that subscribers are sent. Each form is made once, for all of them. */
export interface SharedEvent {
  readonly bytes: number;
  /** An item of the answer to `events.read`. */
  msgpack(): Buffer;
  /** The three frames of the event socket. */
  zmtp(): Buffer;
}

/** Data that no client could decode would stop every subscriber at this event. */
function readable(data: Uint8Array): Uint8Array {
  try {
    scan(asBuffer(data), DATA_LIMITS);
    return data;
  } catch {
    return encode({ data: 'VALUE_TRIMMED' });
  }
}

export function sharedEvent({ cursor, tag }: StoredEvent, stored: Uint8Array): SharedEvent {
  const data = readable(stored);
  return {
    bytes: tag.length + data.length,
    msgpack: once(() => Encoded.record({ cursor, tag, data: new Encoded([data]) }).toBuffer()),
    zmtp: once(() => zmtpMessage([tag, dumpJson(decode(data)), cursor])),
  };
}
