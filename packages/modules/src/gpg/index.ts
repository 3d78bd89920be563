import type { Domain } from '@muster/runtime';
import { gpgRenderer } from './renderer.ts';

/** The renderer that decrypts PGP messages. */
export const gpgDomain: Domain = {
  renderers: () => [gpgRenderer],
};
