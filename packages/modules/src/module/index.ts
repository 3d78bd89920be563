import type { Domain } from '@muster/runtime';
import { moduleStates } from './states.ts';

export { besideName, listedArguments } from './states.ts';

/** The states that call execution functions. */
export const moduleDomain: Domain = {
  states: moduleStates,
};
