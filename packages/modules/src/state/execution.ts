import { ConditionRunner } from '@muster/host';
import type { JobSummary, MinionRuntime } from '@muster/runtime';
import { type Chunk, type LowState, type Outcome, runStates, tagOf } from '@muster/states';
import { type Dict, isDict, isList, str } from '@muster/values';
import { type HostOptions, stateHost } from './host.ts';

export const DISABLED_GRAIN = 'state_runs_disabled';

export function disabledStates({ grains }: MinionRuntime): string[] {
  const disabled = grains.get(DISABLED_GRAIN);
  return isList(disabled) ? disabled.map(str) : [];
}

/** Compiled states, and how the job wants them run. */
export interface Order {
  readonly low: LowState;
  readonly only: readonly Chunk[] | undefined;
  readonly job: JobSummary | undefined;
  readonly mock: boolean;
  readonly announces: boolean;
}

export interface Watcher extends Pick<HostOptions, 'runtimeFor'> {
  started?(chunk: Chunk): void;
  finished?(chunk: Chunk, outcome: Outcome): Promise<void>;
}

export interface Execution {
  readonly results: Dict;
  readonly hasFailed: boolean;
  /** The keys of the results that are routine. */
  readonly always: string[];
  readonly hasDisabledStates: boolean;
}

/** One pass of the engine over compiled states. */
export async function execute(runtime: MinionRuntime, order: Order, watcher: Watcher = {}): Promise<Execution> {
  const { low, only, job, mock, announces } = order;
  const { test, failhard } = runtime.config;
  const conditions = new ConditionRunner(runtime.host);
  const host = stateHost(runtime, { runtimeFor: watcher.runtimeFor, job, conditions, announces });
  const always: string[] = [];
  let hasDisabledStates = false;
  const watched: typeof host = {
    ...host,
    started(chunk) {
      host.started(chunk);
      watcher.started?.(chunk);
    },
    async finished(chunk, result, total, outcome) {
      if (outcome.isRoutine) always.push(tagOf(chunk));
      hasDisabledStates ||= outcome.isDisabled === true;
      if (watcher.finished) await watcher.finished(chunk, outcome);
      await host.finished(chunk, result, total, outcome);
    },
  };
  const options = { test, failhard, mock, only, disabled: disabledStates(runtime) };
  const results = await runStates(low, watched, options).finally(() => conditions.retire());
  // As in Salt, a run without any state counts as failed.
  const hasFailed =
    results.size === 0 || [...results.values()].some((state) => isDict(state) && state.get('result') === false);
  return { results, hasFailed, always, hasDisabledStates };
}
