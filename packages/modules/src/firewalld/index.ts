import type { Domain } from '@muster/runtime';
import { firewalldFunctions } from './functions.ts';
import { firewalldStates } from './states.ts';

/** firewalld, through firewall-cmd. */
export const firewalldDomain: Domain = { functions: firewalldFunctions, states: firewalldStates };
