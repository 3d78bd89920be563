// In yamlex, a key may be repeated, and values that are tagged `!aggregate` are then joined instead of replaced.
import { equals } from '../compare.ts';
import { type Dict, dictLike, isDict, isList, type Value } from '../value.ts';

/** The tag stays beside a value and not in it, so that all other code sees a plain list or dict. */
const tagged = /* @__PURE__ */ new WeakSet<Dict | Value[]>();

const isAggregate = (value: Value): boolean => (isDict(value) || isList(value)) && tagged.has(value);

/** A scalar becomes a list of one. A collection is copied, since an alias may share it. */
export function asAggregate(value: Value): Dict | Value[] {
  const collection = isDict(value)
    ? dictLike(value, value)
    : isList(value)
      ? [...value]
      : value === null
        ? []
        : [value];
  tagged.add(collection);
  return collection;
}

/** Lays one value over another. Neither is changed. */
export function aggregate(earlier: Value, later: Value): Value {
  const isJoined = isAggregate(earlier) && isAggregate(later);
  if (isJoined && isList(earlier) && isList(later))
    return asAggregate([...earlier, ...later.filter((item) => !earlier.some((known) => equals(known, item)))]);
  if (!isDict(earlier) || !isDict(later)) return later;
  const result = isJoined ? dictLike(earlier, earlier) : dictLike(later);
  if (isAggregate(later)) tagged.add(result);
  for (const [key, value] of later) result.set(key, aggregate(earlier.get(key) ?? null, value));
  return result;
}
