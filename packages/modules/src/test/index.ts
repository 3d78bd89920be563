import type { Domain } from '@muster/runtime';
import { testExercises } from './functions/exercises.ts';
import { quickTestFunctions } from './functions/quick.ts';
import { versionFunctions } from './functions/versions.ts';
import { testStates } from './states.ts';

export { quickTestFunctions } from './functions/quick.ts';

/** Functions and states that only exercise Muster itself. */
export const testDomain: Domain = {
  functions: () => [...quickTestFunctions(), ...testExercises(), ...versionFunctions()],
  states: testStates,
};
