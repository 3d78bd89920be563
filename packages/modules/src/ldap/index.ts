import type { Domain } from '@muster/runtime';
import { ldapFunctions } from './functions.ts';

/** Searches in an LDAP directory. */
export const ldapDomain: Domain = { functions: ldapFunctions };
