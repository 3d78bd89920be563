import type { ExecutionFunction } from '../../function.ts';
import { backupFunctions } from './backups.ts';
import { changingFunctions } from './change.ts';
import { editingFunctions } from './edit.ts';
import { findFunction } from './find.ts';
import { inspectionFunctions } from './inspect.ts';
import { managingFunctions } from './managed.ts';
import { pathNameFunctions } from './names.ts';
import { readingFunctions } from './read.ts';
import { labelFunctions } from './selinux.ts';
import { writingFunctions } from './write.ts';

export function fileFunctions(): ExecutionFunction[] {
  return [
    ...backupFunctions(),
    ...changingFunctions(),
    ...editingFunctions(),
    findFunction(),
    ...inspectionFunctions(),
    ...labelFunctions(),
    ...managingFunctions(),
    ...pathNameFunctions(),
    ...readingFunctions(),
    ...writingFunctions(),
  ];
}
