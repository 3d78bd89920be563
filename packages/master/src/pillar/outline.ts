/**
 * A pillar's outline is the few kilobytes of it that the master keeps in memory. It is msgpack of the same shape, in
 * which each value that had no room is a stub: an extension that holds the value's digest. Most targets read only small
 * values, and are decided by the outline. For the others, minions whose stubs are equal share one verdict.
 */
import { createHash } from 'node:crypto';
import { asBuffer, endOfValue, Reader } from '@muster/protocol';
import { ERRORS, hasErrors } from '@muster/targeting';
import { type Dict, type Infer, t, traverse, type Value } from '@muster/values';

export const OUTLINE_BYTES = 4096;
const DIGEST_BYTES = 16;
const STUB_TYPE = 0x7f;
/** The marker of an extension of 16 bytes, and its type. */
const STUB_HEAD = Buffer.of(0xd8, STUB_TYPE);
const STUB_BYTES = STUB_HEAD.length + DIGEST_BYTES;
const MAP_HEAD_BYTES = 3;
/** Each level scans its bytes once more. */
const MAX_OPENED_DEPTH = 4;
const ERRORS_KEY = Buffer.from(ERRORS);

export const pillarOutline = t.record({
  bytes: t.bytes,
  /** Of the whole pillar. */
  digest: t.string,
  /** Otherwise the pillar has so many keys at its top that only those with the smallest values are here. */
  hasAllKeys: t.boolean,
  isGood: t.boolean,
});
export type Outline = Infer<typeof pillarOutline>;

/** Where a dictionary's key begins, where its value begins, and where that ends. */
interface Entry {
  readonly key: number;
  readonly value: number;
  readonly end: number;
}

function hashOf(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest().subarray(0, DIGEST_BYTES);
}

export function digestOf(bytes: Uint8Array): string {
  return hashOf(bytes).toString('base64');
}

/** The number of a dictionary's entries, and where they begin. Nothing for another kind of value. */
function headOf(bytes: Buffer, start: number): { count: number; first: number } | undefined {
  const marker = bytes[start] ?? 0;
  if (marker >> 4 === 8) return { count: marker & 0x0f, first: start + 1 };
  if (marker !== 0xde && marker !== 0xdf) return undefined;
  const width = 2 << (marker - 0xde);
  return { count: bytes.readUIntBE(start + 1, width), first: start + 1 + width };
}

function entriesOf(bytes: Buffer, start: number): Entry[] {
  const { count = 0, first = 0 } = headOf(bytes, start) ?? {};
  const entries: Entry[] = [];
  for (let key = first; entries.length < count; ) {
    const value = endOfValue(bytes, key);
    const end = endOfValue(bytes, value);
    entries.push({ key, value, end });
    key = end;
  }
  return entries;
}

/** For a text of under 256 bytes, without decoding. */
function hasKey(bytes: Buffer, { key, value }: Entry, text: Buffer): boolean {
  const [marker, headBytes] = text.length < 32 ? [0xa0 + text.length, 1] : [0xd9, 2];
  const start = key + headBytes;
  return bytes[key] === marker && value - start === text.length && text.compare(bytes, start, value) === 0;
}

const sizeOf = ({ value, end }: Entry): number => end - value;
const leastRoomFor = (entry: Entry): number => entry.value - entry.key + Math.min(sizeOf(entry), STUB_BYTES);
const leastRoomForAll = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + leastRoomFor(entry), MAP_HEAD_BYTES);

/** Small values go first, and each may take an equal share of the room that is left. */
function outlineOfDict(bytes: Buffer, entries: readonly Entry[], room: number, depth: number): Buffer {
  let spare = room - leastRoomForAll(entries);
  const outlines = new Map<Entry, Buffer>();
  for (const entry of [...entries].sort((a, b) => sizeOf(a) - sizeOf(b))) {
    const least = Math.min(sizeOf(entry), STUB_BYTES);
    const outline = outlineOfValue(bytes, entry, least + spare / (entries.length - outlines.size), depth + 1);
    spare -= outline.length - least;
    outlines.set(entry, outline);
  }
  const members = entries.flatMap((entry) => [bytes.subarray(entry.key, entry.value), outlines.get(entry) as Buffer]);
  return Buffer.concat([Buffer.of(0xde, entries.length >> 8, entries.length & 0xff), ...members]);
}

function outlineOfValue(bytes: Buffer, { value, end }: Entry, room: number, depth: number): Buffer {
  if (end - value <= room) return bytes.subarray(value, end);
  const head = depth < MAX_OPENED_DEPTH ? headOf(bytes, value) : undefined;
  const entries = head && head.count * STUB_BYTES <= room ? entriesOf(bytes, value) : undefined;
  if (entries && leastRoomForAll(entries) <= room) return outlineOfDict(bytes, entries, room, depth);
  return Buffer.concat([STUB_HEAD, hashOf(bytes.subarray(value, end))]);
}

/** As many as there is room for, beginning with `_errors`. */
function smallestOf(bytes: Buffer, entries: readonly Entry[]): Entry[] {
  const rankOf = (entry: Entry): number => (hasKey(bytes, entry, ERRORS_KEY) ? 0 : entry.end - entry.key);
  let room = OUTLINE_BYTES - MAP_HEAD_BYTES;
  return [...entries]
    .sort((a, b) => rankOf(a) - rankOf(b))
    .filter((entry) => {
      room -= leastRoomFor(entry);
      return room >= 0;
    });
}

export function outlineOf(pillar: Uint8Array): Outline {
  let [bytes, hasAllKeys] = [asBuffer(pillar), true];
  if (bytes.length > OUTLINE_BYTES) {
    const entries = entriesOf(bytes, 0);
    hasAllKeys = leastRoomForAll(entries) <= OUTLINE_BYTES;
    bytes = outlineOfDict(bytes, hasAllKeys ? entries : smallestOf(bytes, entries), OUTLINE_BYTES, 0);
  }
  const isGood = !(bytes.includes(ERRORS_KEY) && hasErrors(partOf(bytes, [ERRORS]).part));
  // A copy, which keeps no larger buffer alive.
  return { bytes: new Uint8Array(bytes), digest: digestOf(pillar), hasAllKeys, isGood };
}

class StubReader extends Reader {
  hasMetStub = false;

  protected override extension(type: number, length: number): Value {
    if (type !== STUB_TYPE) return super.extension(type, length);
    this.hasMetStub = true;
    return this.binary(length);
  }
}

/** Decodes what a term with this path reads, of a pillar or of its outline. Values that are off the path are None. */
export function partOf(pillar: Uint8Array, path: readonly string[]): { part: Dict; hasStub: boolean } {
  const bytes = asBuffer(pillar);
  let hasStub = false;
  const valueAt = (start: number): Value => {
    const reader = new StubReader(bytes, start);
    const value = reader.value();
    hasStub ||= reader.hasMetStub;
    return value;
  };
  const along = (start: number, depth: number): Value => {
    const name = path[depth];
    if (name === undefined || !headOf(bytes, start)) return valueAt(start);
    let entries = entriesOf(bytes, start);
    const errors = depth === 0 ? entries.find((entry) => hasKey(bytes, entry, ERRORS_KEY)) : undefined;
    if (depth === 0) {
      const wanted = Buffer.from(name);
      const found = entries.find((entry) => hasKey(bytes, entry, wanted));
      if (found) entries = [found];
    }
    const dict: Dict = new Map(entries.map(({ key, value }) => [valueAt(key), value]));
    const next = traverse(dict, name, '');
    for (const [key, value] of dict) dict.set(key, value === next ? along(next as number, depth + 1) : null);
    return errors ? dict.set(ERRORS, valueAt(errors.value)) : dict;
  };
  const part = along(0, 0) as Dict;
  return { part, hasStub };
}
