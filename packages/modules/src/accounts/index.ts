import type { Domain } from '@muster/runtime';
import { groupFunctions } from './group-functions.ts';
import { groupStates } from './group-states.ts';
import { shadowFunctions } from './shadow-functions.ts';
import { userFunctions } from './user-functions.ts';
import { userStates } from './user-states.ts';

export { accountId, wholeNumber } from './parameters.ts';

/** Users, groups and passwords, read through the name service and changed with useradd and its kin. */
export const accountsDomain: Domain = {
  functions: () => [...shadowFunctions(), ...groupFunctions(), ...userFunctions()],
  states: () => [...groupStates(), ...userStates()],
};
