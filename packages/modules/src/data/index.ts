import type { Domain } from '@muster/runtime';
import { dataFunctions } from './functions.ts';

/** A small store of keys and values in the minion's cache. */
export const dataDomain: Domain = {
  functions: dataFunctions,
};
