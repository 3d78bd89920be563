import type { Domain } from '@muster/runtime';
import { grainReaders } from './functions/read.ts';
import { grainWriters } from './functions/write.ts';
import { grainStates } from './states.ts';

export { grainReaders } from './functions/read.ts';
export { editGrains } from './functions/store.ts';

/** Reads grains, and stores the ones that users set. */
export const grainsDomain: Domain = {
  functions: () => [...grainReaders(), ...grainWriters()],
  states: grainStates,
};
