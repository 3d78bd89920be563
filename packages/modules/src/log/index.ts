import type { Domain } from '@muster/runtime';
import { logFunctions } from './functions.ts';

/** Writes to the minion's log. */
export const logDomain: Domain = {
  functions: logFunctions,
};
