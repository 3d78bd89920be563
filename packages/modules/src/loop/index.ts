import type { Domain } from '@muster/runtime';
import { loopStates } from './states.ts';

/** States that call a function until its return is right. */
export const loopDomain: Domain = {
  states: loopStates,
};
