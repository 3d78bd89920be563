import type { Domain } from '@muster/runtime';
import { iptablesFunctions } from './functions.ts';
import { iptablesStates } from './states.ts';

/** Firewall rules, chains and policies. */
export const iptablesDomain: Domain = {
  functions: iptablesFunctions,
  states: iptablesStates,
};
