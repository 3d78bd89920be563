import type { Domain } from '@muster/runtime';
import { sshFunctions } from './functions.ts';
import { sshStates } from './states.ts';

/** Authorized keys and known hosts. */
export const sshDomain: Domain = {
  functions: sshFunctions,
  states: sshStates,
};
