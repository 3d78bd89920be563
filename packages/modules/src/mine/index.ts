import type { Domain } from '@muster/runtime';
import { mineFunctions } from './functions.ts';

export { mineFunctionsOf } from './settings.ts';

/** Sends data to the master's mine, and reads what other minions sent. */
export const mineDomain: Domain = {
  functions: mineFunctions,
};
