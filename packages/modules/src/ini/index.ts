import type { Domain } from '@muster/runtime';
import { iniFunctions } from './functions.ts';
import { iniStates } from './states.ts';

/** Sections and options of INI files. */
export const iniDomain: Domain = {
  functions: iniFunctions,
  states: iniStates,
};
