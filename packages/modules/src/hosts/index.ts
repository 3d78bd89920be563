import type { Domain } from '@muster/runtime';
import { aliasStates } from './alias-states.ts';
import { aliasFunctions, hostsFunctions } from './functions.ts';
import { hostStates } from './host-states.ts';

export { ipAddress } from './hosts-file.ts';

/** The hosts file and the mail aliases. */
export const hostsDomain: Domain = {
  functions: () => [...hostsFunctions(), ...aliasFunctions()],
  states: () => [...aliasStates(), ...hostStates()],
};
