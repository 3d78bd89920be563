import type { Domain } from '@muster/runtime';
import { selinuxFunctions } from './functions.ts';
import { ruleStates } from './rule-states.ts';
import { selinuxStates } from './states.ts';

/** SELinux's mode and policy, through semanage, semodule, setsebool and restorecon. */
export const selinuxDomain: Domain = {
  functions: selinuxFunctions,
  states: () => [...selinuxStates(), ...ruleStates()],
};
