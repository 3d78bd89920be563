import { tableOf } from '../table.ts';
import type { State } from './define.ts';

/** Every state function. */
export function builtinStates(): ReadonlyMap<string, State> {
  return tableOf<State>([]);
}
