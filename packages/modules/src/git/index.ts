import type { Domain } from '@muster/runtime';
import { gitChangeFunctions } from './functions/change.ts';
import { gitConfigFunctions } from './functions/config.ts';
import { gitInspectFunctions } from './functions/inspect.ts';
import { gitRemoteFunctions } from './functions/remotes.ts';
import { gitTransferFunctions } from './functions/transfer.ts';
import { gitWorktreeFunctions } from './functions/worktrees.ts';
import { gitPillar } from './pillar.ts';
import { gitCheckoutStates } from './states/checkouts.ts';
import { gitConfigStates } from './states/config.ts';
import { gitLatest } from './states/latest.ts';

/** Git checkouts through the git program, and pillar trees kept in git. */
export const gitDomain: Domain = {
  functions: () => [
    ...gitInspectFunctions(),
    ...gitChangeFunctions(),
    ...gitTransferFunctions(),
    ...gitConfigFunctions(),
    ...gitRemoteFunctions(),
    ...gitWorktreeFunctions(),
  ],
  states: () => [...gitCheckoutStates(), ...gitConfigStates(), gitLatest()],
  externalPillars: () => [gitPillar],
};
