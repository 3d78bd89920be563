import type { Domain } from '@muster/runtime';
import { configFunctions } from './functions.ts';

export { configFunctions } from './functions.ts';

/** Looks settings up in the minion's options, grains and pillar. */
export const configDomain: Domain = {
  functions: configFunctions,
};
