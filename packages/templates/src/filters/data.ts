import { type Dict, float, globMatch, OrderedDict, RegexError, traverse, type Value } from '@muster/values';
import { fail } from '../errors.ts';
import { Walk } from '../limits.ts';
import { attributeOf } from '../python/access.ts';
import { updated } from '../python/collection-methods.ts';
import { filteredBy, inOnlyOne, SetValue } from '../python/collections.ts';
import { asBytes, asInteger, asMapping, asText, plainOf, textOf } from '../python/convert.ts';
import {
  type Datum,
  isMapping,
  iterableOf,
  listOf,
  type Mapping,
  refuse,
  truth,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { contains, same, setAt, sortedBy, valueAt } from '../python/equality.ts';
import { type Native, NativeFunction, type Natives, NO_KEYWORDS, native } from '../python/native.ts';
import { parseDecimal, parseInteger } from '../python/numbers.ts';
import { encoded } from '../python/string-methods.ts';
import { matchAtStart } from './regex.ts';
import { distinctLike } from './sequences.ts';
import { isPlainList } from './tests.ts';

export function follow(data: Datum, key: Datum, fallback: Datum = null, delimiter: Datum = ':'): Datum {
  if (data instanceof Undefined) data.fail();
  const parts = Array.isArray(key) ? key.map(textOf) : textOf(key).split(asText(delimiter));
  let found = data as Value | undefined;
  for (const part of parts) if (found !== undefined) found = traverse(found, part, '');
  return found === undefined ? fallback : found;
}

/** A filter that changes what a path such as `a:b` leads to, in place, making dicts on the way. */
function atPath(change: (old: Datum, value: Datum, newDict: () => Mapping) => Datum): Native {
  return native(
    'in_dict keys value delimiter? ordered_dict?',
    (data, path, value, delimiter = ':', isOrdered = false) => {
      const newDict = (): Mapping => (truth(isOrdered) ? new OrderedDict() : new Map());
      const parts = asText(path).split(asText(delimiter));
      const last = parts.pop() ?? '';
      let owner = asMapping(data);
      for (const part of parts) {
        if (!isMapping(owner.get(part))) owner.set(part, newDict());
        owner = owner.get(part) as Mapping;
      }
      owner.set(last, change(owner.get(last) ?? null, value, newDict));
      return data;
    },
  );
}

function extended(old: Datum, items: Datum[]): Datum {
  const list = old ?? [];
  if (!isPlainList(list)) return refuse(list, 'a list at the end of the path');
  for (const item of items) list.push(item);
  return list;
}

function isCollection(value: Datum): boolean {
  return typeof unmarked(value) !== 'string' && iterableOf(value) !== undefined;
}

function flatten(data: Datum, levels: Datum = null, keepsNulls: Datum = false): Datum {
  const [result, walk]: [Datum[], Walk] = [[], new Walk()];
  const deepest = levels === null ? Infinity : typeof levels === 'string' ? Number(levels) : asInteger(levels);
  const add = (items: Datum, depth: number): void => {
    for (const item of listOf(items)) {
      walk.visit(item, depth);
      if (isCollection(item) && depth < deepest) add(item, depth + 1);
      else if (truth(keepsNulls) || (item !== null && item !== 'None' && item !== 'null')) result.push(item);
    }
  };
  add(data, 0);
  return result;
}

function setFilter(combine: (a: Datum[], b: Datum[]) => Datum[]): Native {
  return native('lst1 lst2', (a, b) => distinctLike([a, b], combine(listOf(a), listOf(b))));
}

function compareDicts(before: Datum = null, later: Datum = null): Datum {
  const [old, current] = [asMapping(before ?? new Map()), asMapping(later ?? new Map())];
  const changes: Mapping = new Map();
  for (const key of [...old.keys(), ...current.keys()]) {
    const [was, is] = [valueAt(old, key), valueAt(current, key)];
    if (is === undefined)
      setAt(
        changes,
        key,
        new Map([
          ['new', ''],
          ['old', was ?? null],
        ]),
      );
    else if (was === undefined || !same(was, is))
      setAt(
        changes,
        key,
        new Map([
          ['old', was === undefined ? '' : was],
          ['new', is],
        ]),
      );
  }
  return changes;
}

function compareLists(old: Datum = null, current: Datum = null): Datum {
  const changes: [Datum, Datum[]][] = [
    ['new', filteredBy(current ?? [], old ?? [], false)],
    ['old', filteredBy(old ?? [], current ?? [], false)],
  ];
  return new Map(changes.filter(([, items]) => items.length > 0));
}

/** Each pattern is tried as it is, as a glob, and as a regular expression for the whole value. */
function isListed(value: string, patterns: Datum): boolean {
  return (typeof patterns === 'string' ? [patterns] : listOf(patterns)).some((pattern) => {
    if (typeof pattern !== 'string') return false;
    if (globMatch(pattern, value)) return true;
    try {
      return matchAtStart(value, `\\A${pattern}\\Z`) !== null;
    } catch (error) {
      if (error instanceof RegexError) return false;
      throw error;
    }
  });
}

function withBytes(value: Value): Datum {
  if (typeof value === 'string') return asBytes(value);
  if (Array.isArray(value)) return value.map(withBytes);
  return isMapping(value)
    ? new Map(Array.from(value as Dict, ([key, item]) => [withBytes(key), withBytes(item)]))
    : value;
}

function fromEntries(entries: Datum): Datum {
  const field = (entry: Datum, names: string[]): Datum =>
    Array.from(asMapping(entry)).find(([name]) => names.includes(textOf(name).toLowerCase()))?.[1] ?? null;
  return updated(
    new Map(),
    [listOf(entries).map((entry) => [field(entry, ['key', 'name']), field(entry, ['value'])])],
    NO_KEYWORDS,
  );
}

/** The lines of a table as the `mysql` client prints it, by the column `key`. */
function mysqlToDict(lines: Datum, key: Datum): Datum {
  const [header = [], ...rows] = listOf(lines)
    .map(asText)
    .filter((line) => line !== '' && !line.startsWith('+'))
    .map((line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const cellValue = (cell: string): Datum => {
    const decimal = parseDecimal(cell);
    return parseInteger(cell) ?? (decimal === undefined ? cell : float(decimal));
  };
  const records = rows.map(
    (row) => new Map<Datum, Datum>(row.map((cell, index) => [header[index] ?? '', cellValue(cell)])),
  );
  const entries = records.map((record) => [record.get(key) ?? fail('the table has no such column'), record]);
  return updated(new Map(), [entries], NO_KEYWORDS);
}

const encodedData = native('data', (data) => withBytes(plainOf(data)));

export const DATA_FILTERS: Natives = {
  traverse: native('data key default? delimiter?', follow),
  set_dict_key_value: atPath((_, value) => value),
  update_dict_key_value: atPath((old, value, newDict) => updated(asMapping(old ?? newDict()), [value], NO_KEYWORDS)),
  append_dict_key_value: atPath((old, value) => extended(old, [value])),
  extend_dict_key_value: atPath((old, value) => extended(old, listOf(value))),
  union: setFilter((a, b) => [...a, ...b]),
  intersect: setFilter((a, b) => filteredBy(a, b, true)),
  difference: setFilter((a, b) => filteredBy(a, b, false)),
  symmetric_difference: setFilter(inOnlyOne),
  flatten: native('data levels? preserve_nulls?', flatten),
  sequence: native('data', (value) =>
    Array.isArray(value) || isMapping(value) || value instanceof SetValue ? value : [value],
  ),
  is_list: native('value', isPlainList),
  is_iter: native('thing', isCollection),
  sorted_ignorecase: native('to_sort', (items) => sortedBy(listOf(items), (item) => asText(item).toLowerCase())),
  substring_in_list: native('string_to_search_for list_to_search', (part, items) =>
    listOf(items).some((item) => contains(item, part)),
  ),
  exactly_n_true: native(
    'iterable amount?',
    (items, amount = 1) => listOf(items).filter(truth).length === asInteger(amount),
  ),
  exactly_one_true: native('iterable', (items) => listOf(items).filter(truth).length === 1),
  compare_dicts: native('old? new?', compareDicts),
  compare_lists: native('old? new?', compareLists),
  check_whitelist_blacklist: native('value whitelist? blacklist?', (value, allowed = null, refused = null) => {
    const text = textOf(value);
    return !(truth(refused) && isListed(text, refused)) && (!truth(allowed) || isListed(text, allowed));
  }),
  to_entries: native('data', (data) => {
    const entries = isMapping(data) ? data : isPlainList(data) ? data.entries() : refuse(data, 'a dict or a list');
    return Array.from(
      entries as Iterable<[Datum, Datum]>,
      ([key, value]) =>
        new Map([
          ['key', key],
          ['value', value],
        ]),
    );
  }),
  from_entries: native('entries', fromEntries),
  mysql_to_dict: native('data key', mysqlToDict),
  to_bytes: native('s encoding? errors?', (value, encoding = null, errors = 'strict') =>
    value instanceof Uint8Array ? value : encoded(asText(value), encoding ?? 'utf8', errors),
  ),
  json_encode_list: encodedData,
  json_encode_dict: encodedData,
  json_decode_list: encodedData,
  json_decode_dict: encodedData,
  method_call([value = null, name = null, ...args], keywords, host) {
    const found = attributeOf(value, asText(name));
    if (!(found instanceof NativeFunction)) return null;
    return found.call(args, keywords, host);
  },
};
