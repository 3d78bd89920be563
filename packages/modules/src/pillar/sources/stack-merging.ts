// In a file of a stack, the key `__` of a dictionary says how it is laid over what came before. So does a first item
// `__: STRATEGY` in a list.
import { ExecutionError } from '@muster/host';
import { type Dict, equals, isDict, isList, str, type Value } from '@muster/values';

const MARK = '__';
const STRATEGIES = ['merge-last', 'merge-first', 'remove', 'overwrite'] as const;

function parted<T extends Dict | Value[]>(value: T): [(typeof STRATEGIES)[number], T] {
  const holder = isList(value) ? value[0] : value;
  if (!isDict(holder) || !holder.has(MARK)) return ['merge-last', value];
  const strategy = STRATEGIES.find((name) => name === holder.get(MARK));
  if (!strategy)
    throw new ExecutionError(`there is no strategy ${str(holder.get(MARK) ?? null)}, only ${STRATEGIES.join(', ')}`);
  return [strategy, (isList(value) ? value.slice(1) : new Map([...holder].filter(([key]) => key !== MARK))) as T];
}

function withoutMarks(value: Value): Value {
  if (isList(value)) return parted(value)[1];
  return isDict(value) ? new Map(Array.from(parted(value)[1], ([key, member]) => [key, withoutMarks(member)])) : value;
}

function stackedLists(base: Value[], layer: Value[]): Value[] {
  const [strategy, items] = parted(layer);
  if (strategy === 'remove') return base.filter((item) => !items.some((each) => equals(each, item)));
  return strategy === 'overwrite' ? items : strategy === 'merge-first' ? [...items, ...base] : [...base, ...items];
}

function stackedValues(base: Value, layer: Value): Value {
  if (isDict(base) && isDict(layer)) return stacked(base, layer);
  return isList(base) && isList(layer) ? stackedLists(base, layer) : withoutMarks(layer);
}

/** Neither is changed. */
export function stacked(base: Dict, layer: Dict): Dict {
  const [strategy, members] = parted(layer);
  const result: Dict = new Map(strategy === 'overwrite' ? [] : base);
  for (const [key, member] of members) {
    const old = result.get(key);
    if (strategy === 'remove') result.delete(key);
    else if (old === undefined) result.set(key, withoutMarks(member));
    else
      result.set(
        key,
        strategy === 'merge-first' ? stackedValues(withoutMarks(member), old) : stackedValues(old, member),
      );
  }
  return result;
}
