import type { Domain } from '@muster/runtime';
import { gemFunctions } from './functions.ts';
import { gemStates } from './states.ts';

/** Ruby gems. */
export const gemDomain: Domain = {
  functions: gemFunctions,
  states: gemStates,
};
