import type { Domain } from '@muster/runtime';
import { aclFunctions } from './functions.ts';
import { aclStates } from './states.ts';

/** POSIX access control lists, through getfacl and setfacl. */
export const aclDomain: Domain = {
  functions: aclFunctions,
  states: aclStates,
};
