import type { Domain } from '@muster/runtime';
import { sysFunctions } from './functions.ts';

export { moduleNames } from './functions.ts';

/** Lists and documents the functions and states. */
export const sysDomain: Domain = {
  functions: sysFunctions,
};
