import { type Domain, type FunctionContext, sdbOf } from '@muster/runtime';
import { sdbCallables } from './functions.ts';

export { sdbCallables } from './functions.ts';

/** Resolves `sdb://` references, as functions and as runners. */
export const sdbDomain: Domain = {
  functions: () => [...sdbCallables<FunctionContext>(sdbOf)],
};
