import type { State } from '../define.ts';
import { accumulatedState } from './accumulated.ts';
import { additionStates } from './additions.ts';
import { cacheStates } from './cached.ts';
import { copyStates } from './copy.ts';
import { decodeState } from './decode.ts';
import { directoryState } from './directory.ts';
import { editStates } from './edits.ts';
import { linkStates } from './links.ts';
import { managedState } from './managed.ts';
import { patchState } from './patch.ts';
import { presenceStates } from './presence.ts';
import { recurseState } from './recurse.ts';
import { serializeState } from './serialize.ts';
import { tidyingStates } from './tidied.ts';

export function fileStates(): State[] {
  return [
    accumulatedState(),
    ...additionStates(),
    ...cacheStates(),
    ...copyStates(),
    decodeState(),
    directoryState(),
    ...editStates(),
    ...linkStates(),
    managedState(),
    patchState(),
    ...presenceStates(),
    recurseState(),
    serializeState(),
    ...tidyingStates(),
  ];
}
