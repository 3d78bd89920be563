import type { Domain } from '@muster/runtime';
import { fileExistsFunction } from './file-exists.ts';
import { freshPillarFunctions } from './fresh-functions.ts';
import { pillarFunctions } from './functions.ts';
import { fileTreePillar } from './sources/file-tree.ts';
import { nodegroupsPillar } from './sources/nodegroups.ts';
import { stackPillar } from './sources/stack.ts';

export { pillarFunctions } from './functions.ts';

/** Reads the pillar that the minion holds, or one compiled afresh, and has the sources that need only files. */
export const pillarDomain: Domain = {
  functions: () => [...pillarFunctions(), ...freshPillarFunctions(), fileExistsFunction()],
  externalPillars: () => [fileTreePillar, nodegroupsPillar, stackPillar],
};
