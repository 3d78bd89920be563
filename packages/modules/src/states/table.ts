import { tableOf } from '../table.ts';
import { cmdStates } from './cmd.ts';
import type { State } from './define.ts';
import { environStates } from './environ.ts';
import { fileStates } from './file/table.ts';
import { gemStates } from './gem.ts';
import { gitCheckoutStates } from './git/checkouts.ts';
import { gitConfigStates } from './git/config.ts';
import { gitLatest } from './git/latest.ts';
import { grainStates } from './grains.ts';
import { moduleStates } from './module.ts';
import { npmStates } from './npm.ts';
import { pipStates } from './pip.ts';
import { testStates } from './test.ts';
import { virtualenvStates } from './virtualenv.ts';

/** Every state function. */
export function builtinStates(): ReadonlyMap<string, State> {
  return tableOf<State>([
    ...environStates(),
    ...gemStates(),
    ...gitCheckoutStates(),
    ...gitConfigStates(),
    gitLatest(),
    ...grainStates(),
    ...moduleStates(),
    ...npmStates(),
    ...pipStates(),
    ...virtualenvStates(),
    // One line for each module.
    ...cmdStates(),
    ...fileStates(),
    ...testStates(),
  ]);
}
