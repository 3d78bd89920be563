import type { Selection } from '@muster/states';
import { type Schema, t } from '@muster/values';
import type { MinionRuntime } from '../../context.ts';
import { kindOf, type SyncedKind, syncCustom } from '../../custom/sync.ts';
import { flag, textList } from '../../parameters.ts';
import { topSelection } from './tree.ts';

export const MINION_KINDS: readonly SyncedKind[] = ['grains', 'modules', 'states', 'utils'];

export const syncMods: Schema<readonly SyncedKind[] | undefined> = t
  .custom('all, or kinds such as modules,states', (value) => {
    const names = textList.read(value);
    const isAll = flag.traits.convert(value) ?? names.includes('all');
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
  await runtime.services.refreshGrains();
  await runtime.services.refreshPillar();
  return true;
}

export function environmentsOf({ config }: MinionRuntime, selection: Selection): string[] {
  return selection.size > 0 ? [...selection.keys()] : [config.saltenv ?? 'base'];
}

/** What the top file gives this minion, once the custom modules of its environments are here. */
export async function selectionAfterSync(runtime: MinionRuntime, path: string | undefined): Promise<Selection> {
  const selection = await topSelection(runtime, path);
  if (!runtime.config.autoload_dynamic_modules) return selection;
  const hasNewGrains = await syncForRun(runtime, MINION_KINDS, environmentsOf(runtime, selection));
  return hasNewGrains ? topSelection(runtime, path) : selection;
}
