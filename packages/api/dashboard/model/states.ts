import type { Json, JsonObject } from '../server/answers.ts';
import { isObject } from '../server/json.ts';

export const VERDICTS = {
  failed: { label: 'failed', tone: 'bad' },
  would_change: { label: 'would change', tone: 'warn' },
  changed: { label: 'changed', tone: 'busy' },
  unchanged: { label: 'unchanged', tone: 'idle' },
} as const;
export type Verdict = keyof typeof VERDICTS;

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

export function verdictOf({ result, changes = null }: JsonObject): Verdict {
  if (result === false) return 'failed';
  if (result === null) return 'would_change';
  return isEmpty(changes) ? 'unchanged' : 'changed';
}

export const isStateResult = (key: string, value: Json): value is JsonObject =>
  key.includes('_|-') && isObject(value) && 'result' in value;

/** An orchestration puts its states, or the errors that kept them from running, under the master's id. */
export function unwrapped(value: Json): Json {
  if (!isObject(value) || value.outputter !== 'highstate' || !isObject(value.data)) return value;
  const [only, ...others] = Object.values(value.data);
  return only === undefined || others.length > 0 ? value : only;
}

/** The states of a run in their order. Nothing, if the value is another kind of return. */
export function statesIn(returned: Json): StateResult[] | undefined {
  const value = unwrapped(returned);
  if (!isObject(value) || isEmpty(value)) return undefined;
  const found: [string, JsonObject][] = [];
  for (const [key, state] of Object.entries(value)) {
    if (!isStateResult(key, state)) return undefined;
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

/** Of all the runs in a return, which has several if its job has several functions. */
export function verdictsIn(value: Json): Verdict[] {
  const runs = statesIn(value) ?? (isObject(value) ? Object.values(value).flatMap((each) => statesIn(each) ?? []) : []);
  return runs.map(({ verdict }) => verdict);
}

export function withoutUnchanged(run: Json): Json {
  if (!isObject(run)) return run;
  return Object.fromEntries(
    Object.entries(run).filter(([key, state]) => !isStateResult(key, state) || verdictOf(state) !== 'unchanged'),
  );
}

export const isStage = ({ fun }: StateResult): boolean => fun.startsWith('salt.');

/** What each minion returned, if this state of an orchestration ran a job. */
export function returnsOfStage({ fun, changes }: StateResult): JsonObject | undefined {
  const ranJob = fun === 'salt.state' || fun === 'salt.function';
  return ranJob && isObject(changes) && isObject(changes.ret) ? changes.ret : undefined;
}
