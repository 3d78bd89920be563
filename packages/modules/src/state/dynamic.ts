import { kindOf, type SyncedKind, syncCustom } from '@muster/custom';
import { ExecutionError } from '@muster/host';
import { type MinionRuntime, spelledTruth, textList } from '@muster/runtime';
import type { Selection } from '@muster/states';
import { hasErrors } from '@muster/targeting';
import { type Schema, t } from '@muster/values';
import { topSelection } from './tree.ts';

export const MINION_KINDS: readonly SyncedKind[] = [
  'beacons',
  'engines',
  'grains',
  'modules',
  'pillar',
  'returners',
  'sdb',
  'states',
  'utils',
];

export const syncMods: Schema<readonly SyncedKind[] | undefined> = t
  .custom('all, or kinds such as modules,states', (value) => {
    const names = textList.read(value);
    const isAll = spelledTruth(value) ?? names.includes('all');
    return MINION_KINDS.filter((kind) => isAll || names.includes(kind));
  })
  .optional()
  .about('The kinds of custom module to sync first.');

/** Syncs for a run that is about to start. Says whether the grains, and so the pillar, were collected anew. */
export async function syncForRun(
  runtime: MinionRuntime,
  kinds: readonly SyncedKind[],
  environments: readonly string[],
): Promise<boolean> {
  const { written, removed } = await syncCustom(runtime, { kinds, environments });
  if (![...written, ...removed].some((path) => ['grains', 'utils'].includes(kindOf(path)))) return false;
  await runtime.services.data.refreshGrains();
  const errors = await runtime.services.data.refreshPillar();
  // The pillar that the run has was compiled from other grains.
  if (errors.length > 0 && !hasErrors(runtime.pillar))
    throw new ExecutionError(`the pillar fails with the new grains, so no state was read: ${errors.join('; ')}`);
  return true;
}

/** A sync may mend the grains that leave a target undecided, so such a target stops it only if it could add an environment. */
export async function selectionForSync(
  runtime: MinionRuntime,
  path?: string,
): Promise<{ selection: Selection; environments: string[]; isDecided: boolean }> {
  const undecided = new Set<string>();
  const selection = await topSelection(runtime, path, (saltenv) => undecided.add(saltenv).size > 0);
  const environments = selection.size > 0 ? [...selection.keys()] : [runtime.config.saltenv ?? 'base'];
  if ([...undecided].some((saltenv) => !environments.includes(saltenv))) await topSelection(runtime, path);
  return { selection, environments, isDecided: undecided.size === 0 };
}

/** What the top file gives this minion, once the custom modules of its environments are here. */
export async function selectionAfterSync(runtime: MinionRuntime, path: string | undefined): Promise<Selection> {
  if (!runtime.config.autoload_dynamic_modules) return topSelection(runtime, path);
  const { selection, environments, isDecided } = await selectionForSync(runtime, path);
  const hasNewGrains = await syncForRun(runtime, MINION_KINDS, environments);
  return hasNewGrains || !isDecided ? topSelection(runtime, path) : selection;
}
