import { ExecutionError } from '@muster/host';
import { type Dict, globMatch, isDict, isList, isTruthy, mergeDeep, str, t, type Value } from '@muster/values';
import { anyValue } from '../parameters/common.ts';

/** The parameters that `grains.filter_by` and `pillar.filter_by` end with. */
export function choiceParameters() {
  return {
    merge: t.any.optional().about('A dictionary that is merged over the chosen entry.'),
    default: anyValue('default', 'The key of the entry to take when none matches.'),
    base: t.any.optional().about('The key of an entry that the chosen one is merged over.'),
  };
}

interface Choice {
  readonly merge: Value | undefined;
  readonly default: Value;
  readonly base: Value | undefined;
}

function firstMatch(table: Dict, selector: Value | undefined): Value | undefined {
  const candidates = selector === undefined ? [] : isList(selector) ? selector : [selector];
  for (const candidate of candidates) {
    const entry = [...table].find(([key]) => globMatch(str(key), str(candidate)))?.[1];
    if (entry !== undefined && entry !== null) return entry;
  }
  return undefined;
}

/** Picks the entry of `table` whose key, read as a glob, matches `selector` or one of its items. */
export function chooseEntry(table: Dict, selector: Value | undefined, choice: Choice): Value {
  let entry = firstMatch(table, selector) ?? table.get(choice.default) ?? null;
  const base = choice.base === undefined ? undefined : table.get(choice.base);
  if (entry === null) entry = base ?? null;
  else if (isDict(base)) {
    if (!isDict(entry)) throw new ExecutionError('the base entry is a dictionary, so the chosen entry must be one too');
    entry = mergeDeep(base, entry);
  }
  const { merge = null } = choice;
  if (!isTruthy(merge)) return entry;
  if (!isDict(merge)) throw new ExecutionError('merge must be a dictionary');
  if (entry === null) return merge;
  if (!isDict(entry))
    throw new ExecutionError('the chosen entry is not a dictionary, so nothing can be merged over it');
  return mergeDeep(entry, merge);
}
