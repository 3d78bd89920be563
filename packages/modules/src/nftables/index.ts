import type { Domain } from '@muster/runtime';
import { nftablesFunctions } from './functions.ts';
import { nftablesStates } from './states.ts';

/** The firewall, through nft. `listed-form.ts` says how a rule is recognised. */
export const nftablesDomain: Domain = {
  functions: nftablesFunctions,
  states: nftablesStates,
};
