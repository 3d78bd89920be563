import type { Domain } from '@muster/runtime';
import { cronFunctions } from './functions.ts';
import { cronStates } from './states.ts';

/** Entries of users' crontabs. */
export const cronDomain: Domain = {
  functions: cronFunctions,
  states: cronStates,
};
