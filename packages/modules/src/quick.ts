import type { FunctionTable } from './function.ts';
import { configFunctions } from './functions/config.ts';
import { grainReaders } from './functions/grains/read.ts';
import { keyFunctions } from './functions/key.ts';
import { pillarFunctions } from './functions/pillar.ts';
import { jobReaders } from './functions/saltutil/running.ts';
import { quickTestFunctions } from './functions/test/quick.ts';
import { tableOf } from './table.ts';

/** The functions that the daemon runs inline. It loads all that this file imports, so keep that light. */
export function quickFunctions(): FunctionTable {
  return tableOf([
    ...configFunctions(),
    ...grainReaders(),
    ...jobReaders(),
    ...keyFunctions(),
    ...pillarFunctions(),
    ...quickTestFunctions(),
  ]);
}
