import { dirname, isAbsolute, join } from 'node:path';
import { ExecutionError, type Host, lookAt } from '@muster/host';
import { flag, optionalText } from '@muster/runtime';

export const obstacleParameters = {
  force: flag.default(false).about('Removes what is in the way, or an earlier backup.'),
  backupname: optionalText.about('Where to move what is in the way.'),
};

export interface Clearing {
  readonly force: boolean;
  readonly backupname: string | undefined;
  readonly disallow_copy_and_unlink?: boolean;
}

/** How to move what is at `path` aside. Nothing if it may simply be replaced, and an error if it may not. */
export function backupStep(
  path: string,
  { force, backupname, disallow_copy_and_unlink: renamesOnly }: Clearing,
): { readonly to: string; run(host: Host): void | Promise<void> } | undefined {
  if (backupname === undefined) {
    if (force) return undefined;
    throw new ExecutionError(`something else is at ${path}. force: True replaces it, and backupname moves it`);
  }
  if (!isAbsolute(backupname) && backupname.includes('/')) {
    throw new ExecutionError(`backupname ${backupname} is neither an absolute path nor a file name`);
  }
  const backup = isAbsolute(backupname) ? backupname : join(dirname(path), backupname);
  if (lookAt(backup) && !force) throw new ExecutionError(`the backup ${backup} exists. force: True replaces it`);
  return { to: backup, run: (host) => (renamesOnly ? host.renameOver : host.movePath)(path, backup) };
}
