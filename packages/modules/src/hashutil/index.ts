import type { Domain } from '@muster/runtime';
import { hashutilFunctions } from './functions.ts';

export { fromBase64, textOrBytes } from './functions.ts';

/** Digests and base64. */
export const hashutilDomain: Domain = {
  functions: hashutilFunctions,
};
