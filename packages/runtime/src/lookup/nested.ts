import { type Dict, traverse, type Value } from '@muster/values';

/** The value at a nested key, or `fallback` when there is none. A value of None is a value. */
export function valueAt(data: Dict, key: string, delimiter: string, fallback: Value): Value {
  const found = traverse(data, key, delimiter);
  return found === undefined ? fallback : found;
}

export function valuesAt(data: Dict, keys: readonly string[], delimiter: string, fallback: Value): Dict {
  return new Map(keys.map((key) => [key, valueAt(data, key, delimiter, fallback)]));
}
