import type { State } from '../define.ts';
import { accumulatedState } from './accumulated.ts';
import { directoryState } from './directory.ts';
import { linkStates } from './links.ts';
import { managedState } from './managed.ts';
import { presenceStates } from './presence.ts';

export function fileStates(): State[] {
  return [accumulatedState(), directoryState(), ...linkStates(), managedState(), ...presenceStates()];
}
