import { float, int, isDict, isList, OrderedDict, Tuple, tuple, type Value, WholeFloat } from '@muster/values';

type Entries = [Wire, Wire][];

/** A value as JSON. What JSON would blur is an object with one key, which names the type. Mirrors wire.py. */
export type Wire =
  | null
  | boolean
  | number
  | string
  | Wire[]
  /** In hexadecimal, for which Python has no limit on the digits. */
  | { int: string }
  | { float: string }
  | { bytes: string }
  | { tuple: Wire[] }
  | { dict: Entries }
  | { ordered: Entries };

export function toWire(value: Value): Wire {
  if (typeof value === 'bigint') return { int: value.toString(16) };
  if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) return value;
    return Number.isInteger(value) ? toWire(BigInt(value)) : { float: String(value) };
  }
  if (value instanceof WholeFloat) return { float: Object.is(value.value, -0) ? '-0' : String(value.value) };
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('base64') };
  if (value instanceof Tuple) return { tuple: value.map(toWire) };
  if (isList(value)) return value.map(toWire);
  if (!isDict(value)) return value;
  const entries: Entries = [...value].map(([key, member]) => [toWire(key), toWire(member)]);
  return value instanceof OrderedDict ? { ordered: entries } : { dict: entries };
}

function entriesOf(entries: Entries): [Value, Value][] {
  return entries.map(([key, member]) => [fromWire(key), fromWire(member)]);
}

export function fromWire(wire: Wire): Value {
  if (wire === null || typeof wire !== 'object') return wire;
  if (Array.isArray(wire)) return wire.map(fromWire);
  if ('int' in wire) return int(wire.int.startsWith('-') ? -BigInt(`0x${wire.int.slice(1)}`) : BigInt(`0x${wire.int}`));
  if ('float' in wire) return float(Number(wire.float));
  if ('bytes' in wire) return Buffer.from(wire.bytes, 'base64');
  if ('tuple' in wire) return tuple(wire.tuple.map(fromWire));
  return 'dict' in wire ? new Map(entriesOf(wire.dict)) : new OrderedDict(entriesOf(wire.ordered));
}
