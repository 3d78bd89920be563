import type { Domain } from '@muster/runtime';
import { webutilFunctions } from './functions.ts';
import { webutilStates } from './states.ts';

/** The password files of web servers, through htpasswd. */
export const webutilDomain: Domain = { functions: webutilFunctions, states: webutilStates };
