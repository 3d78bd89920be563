import type { Domain } from '@muster/runtime';
import { archiveFunctions } from './functions.ts';
import { archiveStates } from './states.ts';

/** Packs and unpacks tar and zip archives. Extraction checks every member, so that none lands outside the target. */
export const archiveDomain: Domain = {
  functions: archiveFunctions,
  states: archiveStates,
};
