import type { Domain } from '@muster/runtime';
import { apacheFunctions } from './functions.ts';
import { apacheStates } from './states.ts';

/** Apache's modules, sites and configuration snippets. */
export const apacheDomain: Domain = {
  functions: apacheFunctions,
  states: apacheStates,
};
