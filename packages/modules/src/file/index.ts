import type { Domain } from '@muster/runtime';
import { backupFunctions } from './functions/backups.ts';
import { changingFunctions } from './functions/change.ts';
import { editingFunctions } from './functions/edit.ts';
import { findFunction } from './functions/find.ts';
import { inspectionFunctions } from './functions/inspect.ts';
import { managingFunctions } from './functions/managed.ts';
import { pathNameFunctions } from './functions/names.ts';
import { readingFunctions } from './functions/read.ts';
import { labelFunctions } from './functions/selinux.ts';
import { specialFileFunctions } from './functions/special.ts';
import { writingFunctions } from './functions/write.ts';
import { accumulatedState } from './states/accumulated.ts';
import { additionStates } from './states/additions.ts';
import { cacheStates } from './states/cached.ts';
import { copyStates } from './states/copy.ts';
import { decodeState } from './states/decode.ts';
import { directoryState } from './states/directory.ts';
import { editStates } from './states/edits.ts';
import { linkStates } from './states/links.ts';
import { managedState } from './states/managed.ts';
import { nodeState } from './states/node.ts';
import { patchState } from './states/patch.ts';
import { presenceStates } from './states/presence.ts';
import { recurseState } from './states/recurse.ts';
import { retentionState } from './states/retention.ts';
import { serializeState } from './states/serialize.ts';
import { tidyingStates } from './states/tidied.ts';

export { type Edit, editOf } from './edits/edit.ts';
export { parseLabel } from './selinux.ts';
export { attrs, withFlags } from './states/flags.ts';
export { selinux, withLabel } from './states/label.ts';
export { ownerFrom, ownership, targetPath, windowsAccess } from './states/parameters.ts';
export { discardingAfterwards } from './states/plans.ts';
export { planRegularFile } from './states/regular-file.ts';
export { wholeFile } from './states/whole-file.ts';

/** Files, folders and links. `edits/` computes new text from old, for the functions and the states alike. */
export const fileDomain: Domain = {
  functions: () => [
    ...backupFunctions(),
    ...changingFunctions(),
    ...editingFunctions(),
    findFunction(),
    ...inspectionFunctions(),
    ...labelFunctions(),
    ...managingFunctions(),
    ...pathNameFunctions(),
    ...readingFunctions(),
    ...specialFileFunctions(),
    ...writingFunctions(),
  ],
  states: () => [
    accumulatedState(),
    ...additionStates(),
    ...cacheStates(),
    ...copyStates(),
    decodeState(),
    directoryState(),
    ...editStates(),
    ...linkStates(),
    managedState(),
    nodeState(),
    patchState(),
    ...presenceStates(),
    recurseState(),
    retentionState(),
    serializeState(),
    ...tidyingStates(),
  ],
};
