import { type Tables, tablesOf } from '@muster/runtime';
import { configFunctions } from './config/index.ts';
import { grainReaders } from './grains/index.ts';
import { keyFunctions } from './minion/index.ts';
import { pillarFunctions } from './pillar/index.ts';
import { jobReaders } from './saltutil/index.ts';
import { quickTestFunctions } from './test/index.ts';

/** The functions that the daemon runs inline. It loads all that this file imports, so keep that light. */
export function quickTables(): Tables {
  return tablesOf([
    {
      functions: () => [
        ...configFunctions(),
        ...grainReaders(),
        ...jobReaders(),
        ...keyFunctions(),
        ...pillarFunctions(),
        ...quickTestFunctions(),
      ],
    },
  ]);
}
