import { join } from 'node:path';
import { minionPaths, readGrainsFile } from '@muster/config';
import { withLock } from '@muster/host';
import type { FunctionContext } from '@muster/runtime';
import { type Dict, deepCopy, dumpYaml } from '@muster/values';

export interface GrainEditor {
  /** A copy of the grains as they are now. */
  readonly grains: Dict;
  /** Writes these top-level grains to the file. With `destructive`, one that is None is removed from it. */
  save(changes: Dict, destructive?: boolean): void;
}

/** Edits the `grains` file. Jobs run side by side, so it is read again, under a lock, for each edit. */
export async function editGrains<T>(
  context: FunctionContext,
  edit: (editor: GrainEditor) => T,
  refreshesPillar = true,
): Promise<T> {
  const { config, host } = context;
  host.createFolders(config.config_dir);
  const saved: Dict = new Map();
  const outcome = await withLock(join(minionPaths(config).cacheDir, 'grains.lock'), async () => {
    const stored = readGrainsFile(config);
    const result = edit({
      grains: deepCopy(new Map([...context.grains, ...stored, ...config.grains])),
      save(changes, destructive) {
        for (const [key, value] of changes) {
          saved.set(key, value);
          if (value === null && destructive) stored.delete(key);
          else stored.set(key, value);
        }
      },
    });
    if (saved.size > 0) {
      await host.replaceFile(join(config.config_dir, 'grains'), dumpYaml(stored, { flow: false }), {
        createMode: 0o600,
      });
    }
    return result;
  });
  for (const key of saved.keys()) {
    if (config.grains.has(key))
      context.log.warn(`The grain ${key} is also set in the minion's configuration, which wins`);
  }
  if (saved.size === 0) return outcome;
  await context.services.data.refreshGrains();
  // The pillar's top file and templates read the grains.
  if (refreshesPillar) await context.services.data.refreshPillar();
  return outcome;
}
