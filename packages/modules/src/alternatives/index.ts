import type { Domain } from '@muster/runtime';
import { alternativesFunctions } from './functions.ts';
import { alternativesStates } from './states.ts';

/** The link groups of update-alternatives. */
export const alternativesDomain: Domain = {
  functions: alternativesFunctions,
  states: alternativesStates,
};
