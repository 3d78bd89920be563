import type { Domain } from '@muster/runtime';
import { matchFunctions } from './functions.ts';

export { matches } from './functions.ts';

/** Says whether a target selects this minion. */
export const matchDomain: Domain = {
  functions: matchFunctions,
};
