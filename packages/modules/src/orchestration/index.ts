import type { Domain } from '@muster/runtime';
import { orchestrationStates } from './states.ts';

/** The states that run jobs and runners from the master. */
export const orchestrationDomain: Domain = {
  states: orchestrationStates,
};
