import type { Domain } from '@muster/runtime';
import { extfsFunctions } from './extfs.ts';
import { deviceFunctions } from './functions.ts';
import { blockdevStates } from './states.ts';

/** Block devices and the file systems on them. */
export const disksDomain: Domain = {
  functions: () => [...deviceFunctions(), ...extfsFunctions()],
  states: blockdevStates,
};
