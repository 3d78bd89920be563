import type { Domain } from '@muster/runtime';
import { nginxFunctions } from './functions.ts';

/** nginx's version, configuration check, signals and status page. */
export const nginxDomain: Domain = { functions: nginxFunctions };
