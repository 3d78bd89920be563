import type { Plain } from '@muster/values';
import { encode } from './codec.ts';
import { scan } from './scan.ts';

const FIXMAP = 0x80;
const ARRAY_32 = 0xdd;
const MAP_32 = 0xdf;

function headerOf(marker: number, count: number): Buffer {
  const header = Buffer.of(marker, 0, 0, 0, 0);
  header.writeUInt32BE(count, 1);
  return header;
}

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
    return new Encoded([headerOf(ARRAY_32, items.length), ...items]);
  }

  static dict(entries: ReadonlyMap<string, Uint8Array>): Encoded {
    return new Encoded([
      headerOf(MAP_32, entries.size),
      ...[...entries].flatMap(([key, value]) => [encode(key), value]),
    ]);
  }

  /** Throws if a reply with this result would be over the receiver's limits, which nothing checks later. */
  checkedAsResult(): this {
    scan(Encoded.record({ id: Number.MAX_SAFE_INTEGER, result: this }).toBuffer());
    return this;
  }

  toBuffer(): Buffer {
    return Buffer.concat(this.pieces);
  }
}
