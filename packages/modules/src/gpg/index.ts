import type { Domain } from '@muster/runtime';
import { gpgFunctions } from './functions.ts';
import { gpgRenderer } from './renderer.ts';
import { gpgStates } from './states.ts';

/** GnuPG's keyrings, and the renderer that decrypts PGP messages. */
export const gpgDomain: Domain = {
  functions: gpgFunctions,
  states: gpgStates,
  renderers: () => [gpgRenderer],
};
