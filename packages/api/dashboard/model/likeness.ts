// Two results are alike if a reader would learn nothing from the second.
import type { Json, JsonObject } from '../server/answers.ts';
import { isObject } from '../server/json.ts';
import { groupBy } from './lists.ts';
import { isStateResult, verdictsIn } from './states.ts';
import { compareText } from './words.ts';

const TIMING = new Set(['start_time', 'duration', '__run_num__']);

function lastingPart(key: string, value: Json): Json {
  if (!isObject(value)) return value;
  const isState = isStateResult(key, value);
  // The pid is all that `cmd.run_bg` has to say, and its return code is None.
  const isCommand = 'stdout' in value && (key === 'changes' || typeof value.retcode === 'number');
  const lasts = (field: string): boolean => !(isState && TIMING.has(field)) && !(isCommand && field === 'pid');
  return Object.fromEntries(
    Object.entries(value)
      .filter(([field]) => lasts(field))
      .sort(([a], [b]) => compareText(a, b)),
  );
}

/** The same for values that differ only in the order of keys, the timing of states and the pids of commands. */
export const likenessOf = (value: Json): string => JSON.stringify(value, lastingPart);

interface Members {
  /** In order. */
  readonly ids: readonly string[];
}

/** The largest group first. The order in which minions happened to answer plays no part. */
export const bySize = (a: Members, b: Members): number =>
  b.ids.length - a.ids.length || compareText(a.ids[0] ?? '', b.ids[0] ?? '');

/** The minions of an orchestration's stage, with failures first. One that gave no return is `false` there. */
export function groupReturns(returns: JsonObject): { ids: string[]; value: Json }[] {
  const entries = Object.entries(returns).sort(([a], [b]) => compareText(a, b));
  return [...groupBy(entries, ([, value]) => likenessOf(value)).values()]
    .map((members) => {
      const value = members[0]?.[1] ?? null;
      const hasFailed = value === false || verdictsIn(value).includes('failed');
      return { ids: members.map(([id]) => id), value, hasFailed };
    })
    .sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed) || bySize(a, b));
}
