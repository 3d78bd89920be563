import type { Domain } from '@muster/runtime';
import { chrootFunctions } from './functions/chroot.ts';
import { executableFinders } from './functions/find.ts';
import { commandRunners } from './functions/run.ts';
import { scriptRunners } from './functions/script.ts';
import { commandPillars } from './pillar.ts';
import { cmdStates } from './states.ts';

export { settings } from './functions/parameters.ts';
export { PlainCommand } from './functions/plain.ts';
export { shellFor } from './functions/prepare.ts';

/** Runs the user's own commands and scripts, also as sources of pillar. */
export const cmdDomain: Domain = {
  functions: () => [...chrootFunctions(), ...commandRunners(), ...executableFinders(), ...scriptRunners()],
  states: cmdStates,
  externalPillars: commandPillars,
};
