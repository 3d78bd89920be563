// A dry run that gives way to all other state runs takes no lock, since even a look at the lock could turn one away.
// Instead each other run leaves a mark in a folder for as long as it lasts, and the dry run watches that folder.
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { makePrivateFolder, removeFile } from '@muster/protocol';
import { processIdentityOf } from './process-identity.ts';

const folderOf = (config: MinionConfig): string => join(minionPaths(config).cacheDir, 'state-runs');
const markOf = (pid: number): string => `${pid}.${processIdentityOf(pid)?.replace('/', '.')}`;

/** Gives the function that removes the mark. */
export function markStateRun(config: MinionConfig): () => void {
  const path = join(folderOf(config), markOf(process.pid));
  const attempt = (act: () => void): void => {
    try {
      act();
    } catch {
      // A full disk must not stop the run that would clear it.
    }
  };
  attempt(() => {
    makePrivateFolder(folderOf(config));
    writeFileSync(path, '', { mode: 0o600 });
  });
  return () => attempt(() => removeFile(path));
}

/** Gives a test of whether a state run is under way, or has been at any time since this call. */
export function watchStateRuns(config: MinionConfig): () => boolean {
  const folder = folderOf(config);
  makePrivateFolder(folder);
  // A run that was killed has left its mark behind.
  for (const mark of readdirSync(folder))
    if (mark !== markOf(Number.parseInt(mark, 10))) removeFile(join(folder, mark));
  // A run that begins and ends between two looks still changes this.
  const changedAt = (): bigint | undefined => statSync(folder, { bigint: true, throwIfNoEntry: false })?.mtimeNs;
  const atFirst = changedAt();
  return () => changedAt() !== atFirst || readdirSync(folder).length > 0;
}
