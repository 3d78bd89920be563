import type { Domain, FunctionContext } from '@muster/runtime';
import { naclCallables } from './callables.ts';
import { naclRenderer } from './renderer.ts';

export { naclCallables } from './callables.ts';

/** Encrypts and decrypts NaCl boxes, as functions, as runners and as a renderer. */
export const naclDomain: Domain = {
  functions: () => [
    ...naclCallables<FunctionContext>(
      ({ services }) => services.secrets,
      ({ host }) => host,
    ),
  ],
  renderers: () => [naclRenderer],
};
