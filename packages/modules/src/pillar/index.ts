import type { Domain } from '@muster/runtime';
import { freshPillarFunctions } from './fresh-functions.ts';
import { pillarFunctions } from './functions.ts';

export { pillarFunctions } from './functions.ts';

/** Reads the pillar that the minion holds, or one compiled afresh. */
export const pillarDomain: Domain = {
  functions: () => [...pillarFunctions(), ...freshPillarFunctions()],
};
