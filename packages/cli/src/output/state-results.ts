import type { JobResult } from '@muster/protocol';
import { type Dict, isDict, isList, isTruthy, str, type Value, WholeFloat } from '@muster/values';

const KEY_SEPARATOR = '_|-';

export interface StateResult {
  readonly key: string;
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly fun: string;
  /** `null` is a test run's "would change". */
  readonly result: boolean | null;
  readonly comment: Value;
  readonly changes: Value;
  readonly changed: boolean;
  readonly warnings: readonly Value[];
  readonly started?: Value;
  readonly duration?: Value;
  readonly milliseconds: number;
  readonly parallel: boolean;
  readonly order: number;
}

function numberIn(value: Value | undefined): number {
  return value instanceof WholeFloat ? value.value : Number.parseFloat(str(value ?? 0)) || 0;
}

function readState(key: Value, fields: Dict): StateResult | undefined {
  const [module, id, ...rest] = str(key).split(KEY_SEPARATOR);
  const fun = rest.pop();
  const result = fields.get('result');
  if (module === undefined || id === undefined || fun === undefined || result === undefined) return undefined;
  const changes = fields.get('pchanges') ?? fields.get('changes') ?? null;
  const warnings = fields.get('warnings') ?? [];
  return {
    key: str(key),
    id,
    name: rest.join(KEY_SEPARATOR),
    module,
    fun,
    result: result === null ? null : isTruthy(result),
    comment: fields.get('comment') ?? '',
    changes,
    changed: isTruthy(changes),
    warnings: isList(warnings) ? warnings : [warnings],
    started: fields.get('start_time') ?? undefined,
    duration: fields.get('duration') ?? undefined,
    milliseconds: numberIn(fields.get('duration')),
    parallel: fields.get('__parallel__') === true,
    order: numberIn(fields.get('__run_num__')),
  };
}

/** The states of one minion's return in the order they ran, or `undefined` if it is not the return of a state run. */
export function readStateResults(data: Value): StateResult[] | undefined {
  if (!isDict(data)) return undefined;
  const states: StateResult[] = [];
  for (const [key, fields] of data) {
    // An orchestration puts its exit code among the states.
    if (key === 'retcode') continue;
    const state = isDict(fields) ? readState(key, fields) : undefined;
    if (!state) return undefined;
    states.push(state);
  }
  return states.sort((left, right) => left.order - right.order);
}

/** The same for a job's result. An empty dictionary is a state run only if its function says so. */
export function statesOf(result: JobResult | undefined): StateResult[] | undefined {
  const states = result && readStateResults(result.return);
  return states?.length || result?.out === 'highstate' ? states : undefined;
}

/** A state that `global_state_conditions` holds back has the result None as well, in any run. */
function isForecast({ result, comment }: StateResult): boolean {
  return result === null && !str(comment).startsWith('Not run, because');
}

/** Whether the state has changed something, or would. */
export function isPending(state: StateResult): boolean {
  return state.changed || isForecast(state);
}

/** Whether the results show that they are of a dry run. Those of one with nothing to do cannot. */
export function isDryRun(states: readonly StateResult[]): boolean {
  return states.some(isForecast) && !states.some(({ result, changed }) => result === true && changed);
}
