import { readWord } from './arguments.ts';
import { equals, findKey, lookUp } from './compare.ts';
import { once } from './once.ts';
import { type Dict, dictLike, isDict, isList, Tuple, type Value } from './value.ts';

type Step = (value: Value) => Value | undefined;

function stepInto(name: string): Step {
  const index = /^\s*[-+]?\d+(?:_\d+)*\s*$/.test(name) ? Number(name.replaceAll('_', '')) : undefined;
  const typedKey = once(() => readWord(name));
  return (value) => {
    if (isDict(value)) return value.has(name) ? value.get(name) : lookUp(value, typedKey());
    if (!isList(value)) return undefined;
    for (const member of value) {
      const found = isDict(member) ? lookUp(member, index ?? name) : undefined;
      if (found !== undefined) return found;
    }
    return index === undefined ? undefined : value.at(index);
  };
}

/** `traverse` for one key and many values. */
export function traverser(key: string, delimiter = ':'): (value: Value) => Value | undefined {
  const steps = (delimiter === '' ? [key] : key.split(delimiter)).map(stepInto);
  return (value) => {
    let current: Value | undefined = value;
    for (const step of steps) {
      current = step(current);
      if (current === undefined) break;
    }
    return current;
  };
}

/**
 * Follows a key such as `site:racks:0`. A part that a dict lacks is tried as the number or boolean it spells.
 * In a list, a part is a key of one of the dicts there, or else an index.
 */
export function traverse(value: Value, key: string, delimiter = ':'): Value | undefined {
  return traverser(key, delimiter)(value);
}

function copyOf(value: Value, copies: Map<Value, Value>): Value {
  if (!isDict(value) && !isList(value)) return value;
  const known = copies.get(value);
  if (known !== undefined) return known;
  if (isDict(value)) {
    const dict = dictLike(value);
    copies.set(value, dict);
    for (const [key, member] of value) dict.set(key, copyOf(member, copies));
    return dict;
  }
  const list: Value[] = value instanceof Tuple ? new Tuple() : [];
  copies.set(value, list);
  for (const member of value) list.push(copyOf(member, copies));
  return list;
}

/** Python's `deepcopy`: what occurs twice in the original is one object in the copy too. */
export function deepCopy<T extends Value>(value: T): T {
  return copyOf(value, new Map()) as T;
}

function merged(base: Dict, update: Dict, mergeLists: boolean): Dict {
  const result = dictLike(base, base);
  for (const [name, value] of update) {
    const key = findKey(result, name) ?? name;
    const old = result.get(key);
    if (isDict(old) && isDict(value)) result.set(key, merged(old, value, mergeLists));
    else if (mergeLists && isList(old) && isList(value) && !(old instanceof Tuple || value instanceof Tuple)) {
      result.set(key, [...old, ...value.filter((item) => !old.some((present) => equals(present, item)))]);
    } else result.set(key, value);
  }
  return result;
}

/** Lays `update` over `base`, dict by dict. The result shares nothing with either. */
export function mergeDeep(base: Dict, update: Dict, { mergeLists = false }: { mergeLists?: boolean } = {}): Dict {
  return deepCopy(merged(base, update, mergeLists));
}
