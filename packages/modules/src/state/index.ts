import type { Domain } from '@muster/runtime';
import { stateRunners } from './apply.ts';
import { stateControls } from './control.ts';
import { stateRequests } from './requests.ts';
import { stateViewers } from './show.ts';

export { MINION_KINDS, selectionForSync } from './dynamic.ts';

/** Applies state trees. It joins the compiler and the engine of `@muster/states` to this minion. */
export const stateDomain: Domain = {
  functions: () => [...stateRequests(), ...stateControls(), ...stateRunners(), ...stateViewers()],
};
