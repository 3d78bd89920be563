import type { Json, JsonObject } from '../server/answers.ts';
import { isObject } from '../server/json.ts';

export type Verdict = 'failed' | 'would_change' | 'changed' | 'unchanged';

export interface StateResult {
  readonly key: string;
  readonly id: string;
  readonly fun: string;
  readonly name: string;
  readonly verdict: Verdict;
  readonly comment: string;
  readonly changes: Json;
  readonly durationMs: number;
}

export const isEmpty = (value: Json): boolean => !value || (typeof value === 'object' && !Object.keys(value).length);

function verdictOf({ result, changes = null }: JsonObject): Verdict {
  if (result === false) return 'failed';
  if (result === null) return 'would_change';
  return isEmpty(changes) ? 'unchanged' : 'changed';
}

/** The states of a run in their order. Nothing, if the value is another kind of return. */
export function statesIn(value: Json | undefined): StateResult[] | undefined {
  if (!isObject(value) || isEmpty(value)) return undefined;
  const found: [string, JsonObject][] = [];
  for (const [key, state] of Object.entries(value)) {
    if (!key.includes('_|-') || !isObject(state) || !('result' in state)) return undefined;
    found.push([key, state]);
  }
  found.sort(([, a], [, b]) => Number(a.__run_num__) - Number(b.__run_num__));
  return found.map(([key, state]) => {
    const parts = key.split('_|-');
    return {
      key,
      id: parts[1] ?? '',
      fun: `${parts[0]}.${parts.at(-1)}`,
      name: parts.slice(2, -1).join('_|-'),
      verdict: verdictOf(state),
      comment: [state.comment ?? [], state.warnings ?? []]
        .flat()
        .map((line) => (typeof line === 'string' ? line : JSON.stringify(line)))
        .join('\n'),
      changes: state.pchanges ?? state.changes ?? null,
      durationMs: Number(state.duration) || 0,
    };
  });
}
