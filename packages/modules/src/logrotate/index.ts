import type { Domain } from '@muster/runtime';
import { logrotateFunctions } from './functions.ts';
import { logrotateStates } from './states.ts';

/** The directives in logrotate's configuration. */
export const logrotateDomain: Domain = { functions: logrotateFunctions, states: logrotateStates };
