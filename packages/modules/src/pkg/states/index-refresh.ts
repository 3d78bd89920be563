import { ExecutionError } from '@muster/host';
import type { StateContext } from '@muster/runtime';
import type { PackageManager, PackageOptions } from '../manager.ts';

const REFRESHES = 'package index refreshes';

type Refreshes = Map<string, { readonly problem: string | undefined }>;

export interface Refreshing extends PackageOptions {
  /** By default once a run. */
  readonly refresh: boolean | undefined;
}

/** Makes the next state that needs the index refresh it. */
export function distrustIndex({ run }: StateContext): void {
  run.facts.delete(REFRESHES);
}

/** Refreshes the index if that is due, and tells what was wrong with the last refresh. */
export async function refreshIndex(
  { run }: StateContext,
  manager: PackageManager,
  { refresh, repo, fromrepo = repo, enablerepo, disablerepo, proxy }: Refreshing,
): Promise<string | undefined> {
  if (refresh === false) return undefined;
  const refreshes = (run.facts.get(REFRESHES) as Refreshes | undefined) ?? (new Map() as Refreshes);
  run.facts.set(REFRESHES, refreshes);
  // dnf refreshes only the repositories that are enabled for the command.
  const key = JSON.stringify([proxy, manager.kind === 'rpm' && [fromrepo, enablerepo, disablerepo]]);
  if (refresh || !refreshes.has(key)) refreshes.set(key, await manager.refresh());
  return refreshes.get(key)?.problem;
}

/** For states that say "up to date", which an old index cannot show. */
export async function requireFreshIndex(
  context: StateContext,
  manager: PackageManager,
  options: Refreshing,
): Promise<void> {
  const problem = await refreshIndex(context, manager, options);
  if (problem === undefined) return;
  distrustIndex(context);
  throw new ExecutionError(`the package index could not be refreshed: ${problem}`);
}
