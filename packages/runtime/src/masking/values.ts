import { MASK } from '@muster/config';
import { type Dict, isDict, isList, isTruthy, Tuple, tuple, type Value } from '@muster/values';

/** A list with each item changed. The same list if none has. */
export function withItems(list: Value[], change: (item: Value, index: number) => Value): Value[] {
  const items = list.map(change);
  if (items.every((item, index) => Object.is(item, list[index]))) return list;
  return list instanceof Tuple ? tuple(items) : items;
}

/** A dictionary with each entry changed. The same dictionary if none has. */
export function withEntries(dict: Dict, change: (key: Value, member: Value) => [Value, Value]): Dict {
  const changed: Dict = new Map();
  /** The last name that was given in place of each, from which the search for the next goes on. */
  let renamed: Map<Value, Value> | undefined;
  let differs = false;
  for (const [key, member] of dict) {
    const [wanted, shown] = change(key, member);
    let shownKey = renamed?.get(wanted) ?? wanted;
    // Two states whose names differ only in a secret must stay two.
    while (typeof shownKey === 'string' && changed.has(shownKey)) {
      shownKey = shownKey.includes(MASK) ? shownKey.replace(MASK, `${MASK}*`) : `${shownKey}*`;
    }
    if (!Object.is(shownKey, wanted)) renamed = (renamed ?? new Map<Value, Value>()).set(wanted, shownKey);
    differs ||= shownKey !== key || !Object.is(shown, member);
    changed.set(shownKey, shown);
  }
  return differs ? changed : dict;
}

/** Keeps the shape and the keys, and masks every value that is not empty, as Salt 3008 does for pillar. */
export function maskLeaves(value: Value, onLeaf?: (leaf: Value) => void): Value {
  if (isDict(value)) return withEntries(value, (key, member) => [key, maskLeaves(member, onLeaf)]);
  if (isList(value)) return withItems(value, (item) => maskLeaves(item, onLeaf));
  if (!isTruthy(value)) return value;
  onLeaf?.(value);
  return MASK;
}
