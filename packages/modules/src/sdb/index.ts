import { type Domain, type FunctionContext, SdbAccess } from '@muster/runtime';
import { sdbCallables } from './functions.ts';

export { sdbCallables } from './functions.ts';

/** Resolves `sdb://` references, as functions and as runners. */
export const sdbDomain: Domain = {
  functions: () => [...sdbCallables<FunctionContext>((context) => new SdbAccess(context))],
};
