import type { Domain } from '@muster/runtime';
import { httpFunctions } from './functions.ts';
import { httpStates } from './states.ts';

/** HTTP requests, under the minion's proxy policy. */
export const httpDomain: Domain = {
  functions: httpFunctions,
  states: httpStates,
};
