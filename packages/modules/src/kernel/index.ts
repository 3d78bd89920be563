import type { Domain } from '@muster/runtime';
import { kernelFunctions } from './functions.ts';
import { kernelStates } from './states.ts';

/** Kernel parameters and modules. */
export const kernelDomain: Domain = {
  functions: kernelFunctions,
  states: kernelStates,
};
