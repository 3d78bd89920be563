import type { Domain } from '@muster/runtime';
import { saltutilActions } from './functions/actions.ts';
import { masterCallers } from './functions/master.ts';
import { jobReaders } from './functions/running.ts';
import { syncFunctions } from './functions/sync.ts';
import { syncStates } from './states.ts';

export { jobReaders } from './functions/running.ts';

/** Syncs custom modules, refreshes the minion's data, and finds and ends its jobs. */
export const saltutilDomain: Domain = {
  functions: () => [...jobReaders(), ...saltutilActions(), ...syncFunctions(), ...masterCallers()],
  states: syncStates,
};
