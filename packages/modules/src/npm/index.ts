import type { Domain } from '@muster/runtime';
import { npmFunctions } from './functions.ts';
import { npmStates } from './states.ts';

/** Node packages. */
export const npmDomain: Domain = {
  functions: npmFunctions,
  states: npmStates,
};
