import type { Domain } from '@muster/runtime';
import { defaultsFunctions } from './defaults.ts';
import { jinjaFunctions } from './jinja.ts';
import { slsutilFunctions } from './slsutil.ts';
import { stateconfStates } from './stateconf.ts';

/** Helpers for templates: defaults, map files, merging and serializers. */
export const templatingDomain: Domain = {
  functions: () => [...defaultsFunctions(), ...jinjaFunctions(), ...slsutilFunctions()],
  states: stateconfStates,
};
