import type { Domain } from '@muster/runtime';
import { publishers } from './functions.ts';
import { parallelRunners } from './parallel-runners.ts';
import { orchestrationStates } from './states.ts';

/** The states and functions that run jobs and runners from the master. */
export const orchestrationDomain: Domain = {
  functions: publishers,
  states: () => [...orchestrationStates(), parallelRunners()],
};
