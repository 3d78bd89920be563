import type { Domain } from '@muster/runtime';
import { environFunctions } from './functions.ts';
import { environStates } from './states.ts';

/** The environment of a job, and of the daemon that starts later ones. */
export const environDomain: Domain = {
  functions: environFunctions,
  states: environStates,
};
