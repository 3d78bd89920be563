import type { Plain } from '@muster/values';
import { encode } from './codec.ts';

const FIXMAP = 0x80;
const ARRAY_32 = 0xdd;

/** A value that is in msgpack already, so that it can go into many messages without being decoded or encoded. */
export class Encoded {
  constructor(readonly pieces: readonly Uint8Array[]) {}

  /** For up to 15 fields. */
  static record(fields: Readonly<Record<string, Plain | Encoded>>): Encoded {
    const entries = Object.entries(fields);
    const members = entries.flatMap(([name, value]) => [
      encode(name),
      ...(value instanceof Encoded ? value.pieces : [encode(value)]),
    ]);
    return new Encoded([Buffer.of(FIXMAP | entries.length), ...members]);
  }

  static list(items: readonly Uint8Array[]): Encoded {
    const header = Buffer.of(ARRAY_32, 0, 0, 0, 0);
    header.writeUInt32BE(items.length, 1);
    return new Encoded([header, ...items]);
  }

  toBuffer(): Buffer {
    return Buffer.concat(this.pieces);
  }
}
