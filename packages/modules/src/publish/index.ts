import type { Domain } from '@muster/runtime';
import { publishFunctions } from './functions.ts';

/** Runs functions on other minions, and runners on the master, as far as its `peer` and `peer_run` allow. */
export const publishDomain: Domain = {
  functions: publishFunctions,
};
