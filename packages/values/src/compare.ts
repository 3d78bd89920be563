import { MusterError } from './errors.ts';
import { type Dict, isDict, isList, Tuple, typeName, type Value, WholeFloat } from './value.ts';

function asNumber(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return Number(value);
  return value instanceof WholeFloat ? value.value : undefined;
}

/** NaN when either is NaN, so that every comparison of the result with 0 is false. */
function compareNumbers(a: number | bigint, b: number | bigint): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return a <= b ? 0 : Number.NaN;
}

/** The key of `dict` that Python takes to be the same as `key`: there `1`, `1.0` and `True` are one key. */
export function findKey(dict: Dict, key: Value): Value | undefined {
  if (dict.has(key)) return key;
  if (typeof key === 'string' || key === null) return undefined;
  for (const candidate of dict.keys()) if (equals(candidate, key)) return candidate;
  return undefined;
}

/** Python's `dict[key]`, or `undefined` when there is no such key. */
export function lookUp(dict: Dict, key: Value): Value | undefined {
  const found = findKey(dict, key);
  return found === undefined ? undefined : dict.get(found);
}

function dictsEqual(a: Dict, b: Dict): boolean {
  if (a.size !== b.size) return false;
  for (const [key, member] of a) {
    const other = lookUp(b, key);
    if (other === undefined || !membersEqual(member, other)) return false;
  }
  return true;
}

/** Inside a collection Python tries identity first, so a NaN there equals itself. */
function membersEqual(a: Value, b: Value): boolean {
  return Object.is(a, b) || equals(a, b);
}

/** Python's `==`. */
export function equals(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a === 'string' || typeof b === 'string') return false;
  if (isDict(a)) return isDict(b) && dictsEqual(a, b);
  if (isList(a)) {
    if (!isList(b) || a.length !== b.length || a instanceof Tuple !== b instanceof Tuple) return false;
    return a.every((member, index) => membersEqual(member, b[index] ?? null));
  }
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  const [left, right] = [asNumber(a), asNumber(b)];
  return left !== undefined && right !== undefined && compareNumbers(left, right) === 0;
}

/** Orders by code point. JavaScript's own order is by UTF-16 unit, which puts emoji before U+E000. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return Math.sign((a.codePointAt(index) ?? 0) - (b.codePointAt(index) ?? 0));
    }
  }
  return Math.sign(a.length - b.length);
}

/** Python's ordering, as -1, 0 or 1 (NaN if a number is NaN). Throws for values that have none. */
export function compare(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const [left, right] = [asNumber(a), asNumber(b)];
  if (left !== undefined && right !== undefined) return compareNumbers(left, right);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (isList(a) && isList(b) && a instanceof Tuple === b instanceof Tuple) {
    const differing = a.findIndex((member, index) => index < b.length && !membersEqual(member, b[index] ?? null));
    return differing < 0 ? Math.sign(a.length - b.length) : compare(a[differing] ?? null, b[differing] ?? null);
  }
  throw new MusterError('UNORDERABLE', `values of type ${typeName(a)} and ${typeName(b)} cannot be put in order`);
}

/** A dict's entries by key, or as they stand when the keys have no order among them. */
export function sortedEntries(dict: Dict): [Value, Value][] {
  try {
    return [...dict].sort(([a], [b]) => compare(a, b));
  } catch (error) {
    if (error instanceof MusterError) return [...dict];
    throw error;
  }
}
