import { compare, type Dict, equals, findKey, type Value } from '@muster/values';
import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { holdsObjects, plainOf } from './convert.ts';
import {
  type Datum,
  isMapping,
  isTuple,
  iterableOf,
  type Mapping,
  Markup,
  refuse,
  sizeOf,
  TemplateObject,
  typeOf,
  Undefined,
  unmarked,
} from './datum.ts';

function isCollection(value: Datum): value is Datum[] | Mapping {
  return Array.isArray(value) || isMapping(value);
}

/** Python's `==`. */
export function same(a: Datum, b: Datum): boolean {
  if (a instanceof TemplateObject && !(b instanceof Undefined)) return a.equals(b);
  if (b instanceof TemplateObject) return b.equals(a);
  if (!isCollection(a) || !isCollection(b)) return equals(a as Value, b as Value);
  if (a === b) return true;
  if (sizeOf(a) !== sizeOf(b)) return false;
  if (!holdsObjects(a) && !holdsObjects(b)) return equals(a as Value, b as Value);
  if (isMapping(a)) return isMapping(b) && [...a].every(([key, item]) => sameOrAbsent(item, valueAt(b, key)));
  return Array.isArray(b) && isTuple(a) === isTuple(b) && a.every((item, index) => sameOrAbsent(item, b[index]));
}

function sameOrAbsent(a: Datum, b: Datum | undefined): boolean {
  return b !== undefined && (a === b || same(a, b));
}

/** Python's ordering: negative, zero or positive, or NaN when a number is. */
export function order(a: Datum, b: Datum): number {
  if (typeof a !== 'object' && typeof b !== 'object') return compare(a, b);
  for (const side of [a, b]) {
    if (side instanceof TemplateObject && !(side instanceof Markup)) refuse(side, 'a value that can be put in order');
  }
  return compare(plainOf(a), plainOf(b));
}

export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => Datum, isReversed = false): T[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((a, b) => (isReversed ? order(b.key, a.key) : order(a.key, b.key)));
  return keyed.map(({ item }) => item);
}

/** Whether Python lets the value be a key. */
export function isHashable(value: Datum): boolean {
  if (value instanceof Undefined && value.isStrict) value.fail();
  if (!isCollection(value)) return true;
  if (!isTuple(value)) return false;
  // Bounds the size of what is about to be walked.
  holdsObjects(value);
  return (value as Datum[]).every(isHashable);
}

/** The key under which `mapping` has or would have `key`: there `1`, `1.0` and `True` are one key. */
export function keyIn(mapping: Mapping, key: Datum): Datum {
  if (typeof key === 'string') return key;
  if (!isHashable(key)) fail(`a ${typeOf(key)} cannot be a key`);
  return findKey(mapping as Dict, unmarked(key) as Value) ?? unmarked(key);
}

export function valueAt(mapping: Mapping, key: Datum): Datum | undefined {
  return mapping.get(keyIn(mapping, key));
}

export function setAt(mapping: Mapping, key: Datum, value: Datum): void {
  checkItems(mapping.set(keyIn(mapping, key), value).size);
}

/** Python's `item in container`. */
export function contains(container: Datum, item: Datum): boolean {
  if (isMapping(container)) return container.has(keyIn(container, item));
  const [whole, part] = [unmarked(container), unmarked(item)];
  if (typeof whole === 'string') {
    return typeof part === 'string' ? whole.includes(part) : refuse(item, 'a string to look for in a string');
  }
  if (whole instanceof Uint8Array && part instanceof Uint8Array) return Buffer.from(whole).includes(Buffer.from(part));
  const known = container instanceof TemplateObject ? container.contains(part) : undefined;
  if (known !== undefined) return known;
  for (const member of iterableOf(container) ?? refuse(container, "a string or a collection after 'in'")) {
    if (member === part || same(member, part)) return true;
  }
  return false;
}

/** Items that differ from each other, in the order in which they came. */
export class Distinct {
  readonly items: Datum[] = [];
  /** Strings and most integers equal only themselves, so that finding one takes no search. */
  private readonly simple = new Set<Datum>();
  private readonly others: Datum[] = [];

  constructor(items: Iterable<Datum> = []) {
    for (const item of items) this.add(item);
  }

  private static simplified(item: Datum): Datum | undefined {
    if (typeof item === 'boolean') return Number(item);
    if (typeof item !== 'object' || item === null) return item;
    return 'value' in item && (item instanceof Markup || Number.isSafeInteger(item.value))
      ? (item.value as Datum)
      : undefined;
  }

  has(item: Datum): boolean {
    const key = Distinct.simplified(item);
    return key === undefined ? contains(this.others, item) : this.simple.has(key);
  }

  /** Whether the item was new. */
  add(item: Datum): boolean {
    if (this.has(item)) return false;
    const key = Distinct.simplified(item);
    if (key === undefined) this.others.push(item);
    else this.simple.add(key);
    checkItems(this.items.push(item));
    return true;
  }
}
