import { type StateFunction, stateDefinerFor } from '@muster/states';
import type { Dict } from '@muster/values';
import type { FunctionContext } from '../context.ts';

/** What the states of one run share. */
export interface StateRun {
  /** What a state leaves for later ones, such as accumulated text. */
  readonly facts: Map<string, unknown>;
  /** The low chunks that the running state requires or watches. */
  required(): Dict[];
}

export interface StateContext extends FunctionContext {
  readonly saltenv: string;
  readonly sls: string | undefined;
  readonly id: string;
  /** The state's own low chunk. */
  readonly low: Dict;
  readonly run: StateRun;
}

export type State = StateFunction<StateContext>;

export const defineState = /* @__PURE__ */ stateDefinerFor<StateContext>();
