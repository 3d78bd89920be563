import type { ExecutionFunction } from '../../function.ts';
import { gitChangeFunctions } from './change.ts';
import { gitConfigFunctions } from './config.ts';
import { gitInspectFunctions } from './inspect.ts';
import { gitRemoteFunctions } from './remotes.ts';
import { gitTransferFunctions } from './transfer.ts';
import { gitWorktreeFunctions } from './worktrees.ts';

export function gitFunctions(): ExecutionFunction[] {
  return [
    ...gitInspectFunctions(),
    ...gitChangeFunctions(),
    ...gitTransferFunctions(),
    ...gitConfigFunctions(),
    ...gitRemoteFunctions(),
    ...gitWorktreeFunctions(),
  ];
}
