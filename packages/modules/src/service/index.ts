import type { Domain } from '@muster/runtime';
import { serviceFunctions } from './functions.ts';
import { serviceStates } from './states.ts';

export { isBootedWithSystemd } from './systemd.ts';

/** Services under systemd or SysV init. `manager.ts` says what both drivers provide. */
export const serviceDomain: Domain = {
  functions: serviceFunctions,
  states: serviceStates,
};
