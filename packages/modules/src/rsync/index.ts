import type { Domain } from '@muster/runtime';
import { rsyncFunctions } from './functions.ts';
import { rsyncStates } from './states.ts';

/** Copies of folders, through rsync. */
export const rsyncDomain: Domain = { functions: rsyncFunctions, states: rsyncStates };
