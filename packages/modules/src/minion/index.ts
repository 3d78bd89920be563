import type { Domain } from '@muster/runtime';
import { minionFunctions } from './functions.ts';
import { keyFunctions } from './key-functions.ts';

export { keyFunctions } from './key-functions.ts';

/** The minion's own keys, and its move to another master. */
export const minionDomain: Domain = {
  functions: () => [...keyFunctions(), ...minionFunctions()],
};
