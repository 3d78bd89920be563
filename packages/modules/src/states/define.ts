import { type StateFunction, stateDefinerFor } from '@muster/states';
import type { FunctionContext } from '../context.ts';

/** What the states of one run share. */
export interface StateRun {
  /** Facts that are costly to read, such as the installed packages. Whoever changes one deletes it. */
  readonly facts: Map<string, unknown>;
}

export interface StateContext extends FunctionContext {
  readonly saltenv: string;
  readonly sls: string | undefined;
  readonly id: string;
  readonly run: StateRun;
}

export type State = StateFunction<StateContext>;

export const defineState = /* @__PURE__ */ stateDefinerFor<StateContext>();
