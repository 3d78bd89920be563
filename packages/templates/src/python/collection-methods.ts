import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { View } from './collections.ts';
import { asInteger, emptyLike, reprOf } from './convert.ts';
import {
  type Datum,
  isMapping,
  itemsOf,
  type Keywords,
  listOf,
  type Mapping,
  refuse,
  TemplateObject,
  truth,
  tupleOf,
} from './datum.ts';
import { keyIn, same, setAt, sortedBy, valueAt } from './equality.ts';
import { type Methods, method, NO_KEYWORDS } from './native.ts';

function indexOf(list: Datum[], item: Datum, start = 0, end = list.length): number {
  const index = list.slice(start, end).findIndex((member) => member === item || same(member, item));
  if (index < 0) fail('the item is not in the list');
  return index + (start < 0 ? Math.max(start + list.length, 0) : start);
}

export const TUPLE_METHODS: Methods<Datum[]> = {
  count: method('value', (list, item) => list.filter((member) => same(member, item)).length),
  index: method('value start? stop?', (list, item, start = 0, end = list.length) =>
    indexOf(list, item, asInteger(start), asInteger(end)),
  ),
};

/** A method that changes its object and, as in Python, gives None. */
function change<Self>(parameters: string, body: (self: Self, ...args: Datum[]) => unknown): Methods<Self>[string] {
  return method(parameters, (self, ...args) => {
    body(self, ...args);
    return null;
  });
}

export const LIST_METHODS: Methods<Datum[]> = {
  ...TUPLE_METHODS,
  append: change('object', (list, item) => checkItems(list.push(item))),
  extend: change('iterable', (list, items) => {
    for (const item of listOf(items)) checkItems(list.push(item));
  }),
  insert: change('index object', (list, index, item) => list.splice(asInteger(index), 0, item)),
  remove: change('value', (list, item) => list.splice(indexOf(list, item), 1)),
  clear: change('', (list) => list.splice(0)),
  reverse: change('', (list) => list.reverse()),
  copy: method('', (list) => [...list]),
  pop: method('index?', (list, index = -1) => {
    if (list.at(asInteger(index)) === undefined)
      fail(list.length === 0 ? 'the list is empty' : 'the index is outside the list');
    return list.splice(asInteger(index), 1)[0] ?? null;
  }),
  sort(list, args, keywords, host) {
    if (args.length > 0 || [...keywords.keys()].some((name) => name !== 'key' && name !== 'reverse')) {
      fail('sort takes only key= and reverse=');
    }
    const key = keywords.get('key') ?? null;
    const keyOf = (item: Datum): Datum => {
      if (key === null) return item;
      const result =
        key instanceof TemplateObject && key.call ? key.call([item], NO_KEYWORDS, host) : refuse(key, 'a macro');
      if (!(result instanceof Promise)) return result;
      // The render ends with the error below, so nothing waits for this call.
      result.catch(() => undefined);
      return fail('the key of a sort cannot call a function or load a file');
    };
    for (const [index, item] of sortedBy(list, keyOf, truth(keywords.get('reverse') ?? false)).entries())
      list[index] = item;
    return null;
  },
};

/** Python's `dict.update`, which `dict()` shares. */
export function updated(mapping: Mapping, args: readonly Datum[], keywords: Keywords): Mapping {
  const [source = [], ...others] = args;
  if (others.length > 0) fail('too many arguments: give one dict or list of pairs');
  for (const entry of isMapping(source) ? source : itemsOf(source)) {
    const [key, value, ...rest] = Array.isArray(entry) ? entry : listOf(entry);
    if (key === undefined || value === undefined || rest.length > 0) fail('expected a dict or a list of pairs');
    setAt(mapping, key, value);
  }
  for (const [name, value] of keywords) mapping.set(name, value);
  return mapping;
}

function take(mapping: Mapping, key: Datum, fallback?: Datum): Datum {
  const stored = keyIn(mapping, key);
  const value = mapping.has(stored) ? mapping.get(stored) : fallback;
  mapping.delete(stored);
  return value === undefined ? fail(`the dict has no key ${reprOf(key)}`) : value;
}

export const DICT_METHODS: Methods<Mapping> = {
  get: method('key default?', (mapping, key, fallback = null) => {
    const value = valueAt(mapping, key);
    return value === undefined ? fallback : value;
  }),
  keys: method('', (mapping) => new View(mapping, 'keys')),
  values: method('', (mapping) => new View(mapping, 'values')),
  items: method('', (mapping) => new View(mapping, 'items')),
  copy: method('', (mapping) => updated(emptyLike(mapping), [mapping], NO_KEYWORDS)),
  clear: change('', (mapping) => mapping.clear()),
  update(mapping, args, keywords) {
    updated(mapping, args, keywords);
    return null;
  },
  pop: method('key default?', take),
  popitem: method('last?', (mapping, last = true) => {
    const key = [...mapping.keys()].at(truth(last) ? -1 : 0);
    return key === undefined ? fail('the dict is empty') : tupleOf([key, take(mapping, key)]);
  }),
  setdefault: method('key default?', (mapping, key, fallback = null) => {
    if (valueAt(mapping, key) === undefined) setAt(mapping, key, fallback);
    return valueAt(mapping, key) ?? null;
  }),
  fromkeys: method('iterable value?', (mapping, keys, value = null) =>
    updated(emptyLike(mapping), [listOf(keys).map((key) => [key, value])], NO_KEYWORDS),
  ),
};

export const ORDERED_DICT_METHODS: Methods<Mapping> = {
  ...DICT_METHODS,
  move_to_end: change('key last?', (mapping, key, last = true) => {
    const entry: [Datum, Datum] = [keyIn(mapping, key), take(mapping, key)];
    const entries = truth(last) ? [...mapping, entry] : [entry, ...mapping];
    mapping.clear();
    updated(mapping, [entries], NO_KEYWORDS);
  }),
};
