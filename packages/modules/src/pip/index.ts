import type { Domain } from '@muster/runtime';
import { pipFunctions } from './functions.ts';
import { pipStates } from './states.ts';
import { virtualenvFunctions } from './virtualenv-functions.ts';
import { virtualenvStates } from './virtualenv-states.ts';

/** Python packages and virtual environments. */
export const pipDomain: Domain = {
  functions: () => [...pipFunctions(), ...virtualenvFunctions()],
  states: () => [...pipStates(), ...virtualenvStates()],
};
