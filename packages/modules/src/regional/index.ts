import type { Domain } from '@muster/runtime';
import { regionalFunctions } from './functions.ts';
import { regionalStates } from './states.ts';

/** The time zone and the locale. */
export const regionalDomain: Domain = {
  functions: regionalFunctions,
  states: regionalStates,
};
