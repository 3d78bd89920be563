import { tableOf } from '../table.ts';
import type { State } from './define.ts';
import { testStates } from './test.ts';

/** Every state function. */
export function builtinStates(): ReadonlyMap<string, State> {
  return tableOf<State>([
    // One line for each module.
    ...testStates(),
  ]);
}
