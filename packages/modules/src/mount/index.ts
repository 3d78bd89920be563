import type { Domain } from '@muster/runtime';
import { fstabStates } from './fstab-states.ts';
import { mountFunctions } from './functions.ts';
import { mountStates } from './states.ts';

export { activeMounts } from './mounts.ts';

/** Mounts, swap and fstab. */
export const mountDomain: Domain = {
  functions: mountFunctions,
  states: () => [...mountStates(), ...fstabStates()],
};
