import type { Plain } from '@muster/values';
import { encode } from './codec.ts';
import { scan } from './scan.ts';

const FIXMAP = 0x80;
const FIXSTR = 0xa0;
const ARRAY_32 = 0xdd;
const MAP_32 = 0xdf;
const MAX_FIXMAP_KEYS = 15;

/** A dictionary of one key, whose name is up to 31 ASCII characters and whose value is in msgpack. */
interface Field {
  readonly name: string;
  readonly value: Uint8Array;
}

function headerOf(marker: number, count: number): Buffer {
  const header = Buffer.of(marker, 0, 0, 0, 0);
  header.writeUInt32BE(count, 1);
  return header;
}

/** Joins dictionaries in msgpack that have no key in common, and up to 15 keys in all. */
export function mergedDicts(...dicts: readonly (Uint8Array | Field)[]): Buffer {
  let [count, length] = [0, 1];
  for (const each of dicts) {
    count += 'name' in each ? 1 : (each[0] ?? 0) ^ FIXMAP;
    length += 'name' in each ? 1 + each.name.length + each.value.length : each.length - 1;
  }
  if (count > MAX_FIXMAP_KEYS) throw new RangeError(`Only dictionaries of up to ${MAX_FIXMAP_KEYS} keys can be merged`);
  const merged = Buffer.allocUnsafe(length);
  let end = length;
  // Last first, so that each header is copied along and then written over by what comes before it.
  for (const each of dicts.toReversed()) {
    const bytes = 'name' in each ? each.value : each;
    end -= bytes.length;
    merged.set(bytes, end);
    if ('name' in each) {
      end -= 1 + each.name.length;
      merged[end] = FIXSTR | each.name.length;
      merged.write(each.name, end + 1, 'latin1');
    } else end++;
  }
  merged[0] = FIXMAP | count;
  return merged;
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
