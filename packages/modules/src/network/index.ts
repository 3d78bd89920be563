import type { Domain } from '@muster/runtime';
import { addressFunctions } from './addresses.ts';
import { dnsFunctions } from './dns.ts';
import { reachFunctions } from './reach.ts';
import { socketFunctions } from './sockets.ts';

/** Addresses, interfaces, name lookups and reachability. */
export const networkDomain: Domain = {
  functions: () => [...addressFunctions(), ...reachFunctions(), ...dnsFunctions(), ...socketFunctions()],
};
