import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { attributeOf, Group, getItem } from '../python/access.ts';
import { Generator, SetValue, View } from '../python/collections.ts';
import { asInteger, asMapping, asText, textOf } from '../python/convert.ts';
import {
  type Datum,
  type Host,
  itemsOf,
  listOf,
  refuse,
  sizeOf,
  truth,
  tupleOf,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { Distinct, isHashable, order, same, sortedBy } from '../python/equality.ts';
import { hosted, type Native, type Natives, native } from '../python/native.ts';
import { OPERATORS } from '../python/operators.ts';
import { joined } from '../python/text.ts';

type Key = (item: Datum) => Datum;

/** Follows `attribute`, such as `'address.0'`, into an item. None stands for the item itself. */
export function attributeGetter(attribute: Datum, host: Host, fallback: Datum = null): Key {
  const steps =
    typeof attribute === 'string'
      ? attribute.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part))
      : attribute === null
        ? []
        : [attribute];
  return (item) =>
    steps.reduce((value: Datum, step) => {
      const found = getItem(value, step, host);
      return fallback !== null && found instanceof Undefined ? fallback : found;
    }, item);
}

function folding(key: Key, isCaseSensitive: Datum): Key {
  if (truth(isCaseSensitive)) return key;
  return (item) => {
    const value = unmarked(key(item));
    return typeof value === 'string' ? value.toLowerCase() : value;
  };
}

/** Salt's `min` and `max` mind case and take no arguments. With arguments they are Jinja's. */
function extreme(sign: 1 | -1): Native {
  return hosted('value case_sensitive? attribute?', (host, items, isCaseSensitive, attribute) => {
    const key = folding(attributeGetter(attribute ?? null, host), isCaseSensitive ?? attribute === undefined);
    const list = listOf(items);
    if (list.length === 0) fail('an empty sequence has no smallest or largest item');
    return list.reduce((best, item) => (order(key(item), key(best)) * sign > 0 ? item : best));
  });
}

/** Salt's set filters give a set for what Python can hash, such as tuples and strings, and otherwise a list. */
export function distinctLike(inputs: readonly Datum[], items: Datum[]): Datum {
  const canHash = (input: Datum): boolean =>
    input instanceof View ? input.kind === 'values' : !(input instanceof SetValue) && isHashable(input);
  return inputs.every(canHash) && items.every(isHashable) ? new SetValue(items) : new Distinct(items).items;
}

function groupBy(
  host: Host,
  items: Datum,
  attribute: Datum,
  fallback: Datum = null,
  isCaseSensitive: Datum = false,
): Datum {
  const label = attributeGetter(attribute, host, fallback);
  const key = folding(label, isCaseSensitive);
  const groups: { first: Datum; members: Datum[] }[] = [];
  for (const item of sortedBy(listOf(items), key)) {
    const last = groups.at(-1);
    if (last && same(key(last.first), key(item))) last.members.push(item);
    else groups.push({ first: item, members: [item] });
  }
  return groups.map(({ first, members }) => {
    const group: Datum[] = new Group();
    group.push(label(first), members);
    return group;
  });
}

function* batches(items: Datum, size: number, fill: Datum): Iterable<Datum> {
  let batch: Datum[] = [];
  for (const item of itemsOf(items)) {
    if (batch.length === size) {
      yield batch;
      batch = [];
    }
    batch.push(item);
  }
  if (batch.length === 0) return;
  while (fill !== null && batch.length < checkItems(size)) batch.push(fill);
  yield batch;
}

function* columns(items: Datum, count: number, fill: Datum): Iterable<Datum> {
  const list = listOf(items);
  if (checkItems(count) === 0) fail('slice needs at least one slice');
  const [size, longer] = [Math.floor(list.length / count), list.length % count];
  const startOf = (index: number): number => index * size + Math.min(index, longer);
  for (let index = 0; index < count; index++) {
    const column = list.slice(startOf(index), startOf(index + 1));
    yield fill !== null && index >= longer ? [...column, fill] : column;
  }
}

const length = native('value', (value) => sizeOf(value) ?? refuse(value, 'a value with a length'));
const fallingBack = native('value default_value? boolean?', (value, fallback = '', forFalse = false) =>
  value instanceof Undefined || (truth(forFalse) && !truth(value)) ? fallback : value,
);

export const SEQUENCE_FILTERS: Natives = {
  default: fallingBack,
  d: fallingBack,
  length,
  count: length,
  list: native('value', listOf),
  first: hosted('value', (host, items) => {
    const [first] = itemsOf(items);
    return first === undefined ? host.missing('an empty sequence has no first item') : first;
  }),
  last: hosted('value', (host, items) => {
    const last = (Array.isArray(items) ? items : listOf(items)).at(-1);
    return last === undefined ? host.missing('an empty sequence has no last item') : last;
  }),
  reverse: native('value', (items) => {
    const reversed = listOf(items).reverse();
    if (typeof unmarked(items) === 'string') return reversed.join('');
    return items instanceof Generator || items instanceof SetValue ? reversed : new Generator(reversed);
  }),
  join: hosted('value d? attribute?', (host, items, separator = '', attribute = null) =>
    joined(listOf(items).map(attributeGetter(attribute, host)).map(textOf), textOf(separator)),
  ),
  sum: hosted('value attribute? start?', (host, items, attribute = null, start = 0) => {
    if (typeof start === 'string') fail('sum does not join strings: use the join filter');
    return listOf(items)
      .map(attributeGetter(attribute, host))
      .reduce((total, item) => OPERATORS['+'](total, item), start);
  }),
  min: extreme(-1),
  max: extreme(1),
  sort: hosted(
    'value reverse? case_sensitive? attribute?',
    (host, items, reverse = false, isCaseSensitive = false, attribute = null) => {
      const attributes = typeof attribute === 'string' ? attribute.split(',') : [attribute];
      const keys = attributes.map((one) => folding(attributeGetter(one, host), isCaseSensitive));
      return sortedBy(listOf(items), (item) => keys.map((key) => key(item)), truth(reverse));
    },
  ),
  dictsort: native(
    'value case_sensitive? by? reverse?',
    (mapping, isCaseSensitive = false, by = 'key', reverse = false) => {
      if (by !== 'key' && by !== 'value') fail("dictsort sorts by 'key' or by 'value'");
      const key = folding((entry) => (entry as Datum[])[by === 'key' ? 0 : 1] ?? null, isCaseSensitive);
      return sortedBy(Array.from(asMapping(mapping), tupleOf), key, truth(reverse));
    },
  ),
  unique: hosted('value case_sensitive? attribute?', (host, items, isCaseSensitive, attribute) => {
    if (isCaseSensitive === undefined && attribute === undefined) return distinctLike([items], listOf(items));
    const key = folding(attributeGetter(attribute ?? null, host), isCaseSensitive ?? false);
    const seen = new Distinct();
    return listOf(items).filter((item) => seen.add(key(item)));
  }),
  groupby: hosted('value attribute default? case_sensitive?', groupBy),
  items: native(
    'value',
    (mapping) => new Generator(mapping instanceof Undefined ? [] : new View(asMapping(mapping), 'items').iterate()),
  ),
  batch: native(
    'value linecount fill_with?',
    (items, size, fill = null) => new Generator(batches(items, asInteger(size), fill)),
  ),
  slice: native(
    'value slices fill_with?',
    (items, count, fill = null) => new Generator(columns(items, asInteger(count), fill)),
  ),
  attr: hosted('value name', (host, value, name) => {
    const found = attributeOf(value, asText(name));
    return found === undefined ? host.missing(`the value has no attribute '${asText(name)}'`) : found;
  }),
};
