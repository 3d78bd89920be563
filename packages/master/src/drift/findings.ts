// Reads from a job's return what it says about drift: nothing, or what one whole highstate has found.
import type { DriftKind, FunctionCall, JobOrder, JobReturn, StateRun } from '@muster/protocol';
import { type Dict, isDict, isList, isTruthy, str, type Value } from '@muster/values';
import { inferredRun, withDoubts } from './inference.ts';

export interface Finding {
  readonly kind: DriftKind;
  /** The key and the result are masked. */
  readonly key: string;
  readonly state: Dict;
}

export interface Findings {
  readonly run: StateRun;
  readonly states: readonly Finding[];
  /** Why the run has no states to judge. Masked. */
  readonly error?: string;
}

/** The second is how Salt's minions put it. */
const HELD_BACK_BY_CONFIGURATION =
  /^(Not run, because this minion does not meet the|Failed to meet) global state conditions/;
/** A list of errors may also say that the run was turned away, which tells nothing about the machine. */
const TURNED_AWAY = /is running as PID \d|^Another state run is under way|^highstate is disabled/;
const UNREADABLE = 'The return is too large to be masked, or its job is not known, so it cannot be shown.';

function isStateResults(value: Value): value is Map<Value, Dict> {
  if (!isDict(value)) return false;
  for (const [key, state] of value)
    if (!str(key).includes('_|-') || !isDict(state) || !state.has('result')) return false;
  return true;
}

/** A dry run has its preview under either name. */
export function changesOf(state: Dict): Value {
  const preview = state.get('pchanges') ?? null;
  return isTruthy(preview) ? preview : (state.get('changes') ?? new Map());
}

function kindOf(state: Dict, isDry: boolean, runsAlways: boolean): DriftKind | undefined {
  const result = state.get('result') ?? null;
  if (result !== null && !isTruthy(result)) return 'failed';
  if (result === null && HELD_BACK_BY_CONFIGURATION.test(str(state.get('comment') ?? ''))) return undefined;
  if (runsAlways) return 'always';
  return result === null || (isDry && isTruthy(changesOf(state))) ? 'drifted' : undefined;
}

function statesOf(results: Map<Value, Dict>, shown: Value, run: StateRun): Finding[] {
  const always = new Set<Value>(run.always);
  // Masking may change a key, but keeps the order. If it has merged two keys, only those that it left alone are found.
  const masked = isDict(shown) ? shown : new Map<Value, Value>();
  const inOrder = masked.size === results.size ? [...masked] : [];
  return [...results].flatMap(([wholeKey, whole], index): Finding[] => {
    const kind = kindOf(whole, run.dry, always.has(wholeKey));
    if (!kind) return [];
    const [key, state] = inOrder[index] ?? [wholeKey, masked.get(wholeKey)];
    if (isDict(state)) return [{ kind, key: str(key), state }];
    const hidden = new Map<Value, Value>([
      ['result', whole.get('result') ?? null],
      ['comment', UNREADABLE],
    ]);
    return [{ kind, key: `unknown_|-state ${index + 1}_|-state ${index + 1}_|-unknown`, state: hidden }];
  });
}

/** An empty return is either a highstate without states, or what `terse` has left of one with nothing to do. */
function isTerse({ arg }: FunctionCall): boolean {
  return arg.some((each) => (isDict(each) ? each.get('terse') === true : /^terse=true$/i.test(str(each))));
}

/** What one of a job's functions returned. */
export function partOf({ multi }: Pick<JobOrder, 'multi'>, fun: string, value: Value): Value {
  return multi ? ((isDict(value) ? value.get(fun) : null) ?? null) : value;
}

/** `shown` is the masked return. Of several highstates in one job, the last counts. */
export function findingsOf(
  { calls, multi }: Pick<JobOrder, 'calls' | 'multi'>,
  { result, interrupted, state_runs }: Pick<JobReturn, 'result' | 'interrupted' | 'state_runs'>,
  shown: Value,
): Findings | undefined {
  if (interrupted) return undefined;
  // The return holds only the last result of a function that a job calls twice.
  const isLast = ({ fun }: { fun: string }, index: number, all: readonly { fun: string }[]): boolean =>
    all.findLastIndex((each) => each.fun === fun) === index;
  const runs = state_runs ?? calls.filter(isLast).flatMap((call) => inferredRun(call) ?? []);
  const run = runs.findLast(({ whole }) => whole);
  if (!run) return undefined;
  const [whole, masked] = [partOf({ multi }, run.fun, result.return), partOf({ multi }, run.fun, shown)];

  if (isStateResults(whole)) {
    const hasSucceeded = result.retcode === 0 || calls.some((call) => call.fun === run.fun && isTerse(call));
    if (whole.size === 0 && !hasSucceeded) return { run, states: [], error: 'The highstate has no states.' };
    const states = statesOf(whole, masked, run);
    if (state_runs) return { run, states };
    // A minion can be configured to make every run a dry one.
    const dry = run.dry || states.some(({ state }) => state.get('result') === null);
    return { run: { ...run, dry }, states: withDoubts(states) };
  }
  // Text comes from an exception or from a refusal, and only the minion can tell which.
  const errors = isList(whole) ? whole : state_runs && typeof whole === 'string' ? [whole] : [];
  if (errors.length === 0 || errors.some((error) => TURNED_AWAY.test(str(error)))) return undefined;
  return { run, states: [], error: masked === null ? UNREADABLE : [masked].flat().map(str).join('\n') };
}
