import type { Domain } from '@muster/runtime';
import { cacheFunctions } from './cache-functions.ts';
import { cpFunctions } from './functions.ts';
import { pushFunctions } from './push-functions.ts';
import { fileServerFunctions } from './server-functions.ts';

/** Copies files between the file server, the minion's cache and the master. */
export const cpDomain: Domain = {
  functions: () => [...cpFunctions(), ...pushFunctions(), ...fileServerFunctions(), ...cacheFunctions()],
};
