import { ExecutionError } from '@muster/host';
import {
  applyPlan,
  type FunctionContext,
  type MinionRuntime,
  type Plan,
  type PlanContext,
  planChange,
  routine,
} from '@muster/runtime';
import { carryOut } from '@muster/states';
import { messageOf } from '@muster/values';
import type { PackageManager, PackageOptions } from '../manager.ts';

const REFRESHES = 'package index refreshes';

type Refreshes = Map<string, { readonly problem: string | undefined }>;

export interface Refreshing extends PackageOptions {
  /** By default once a run. */
  readonly refresh: boolean | undefined;
}

/** Makes the next state that needs the index refresh it. */
export function distrustIndex({ run }: PlanContext): void {
  run.facts.delete(REFRESHES);
}

function refreshesOf({ run }: PlanContext): Refreshes {
  const refreshes = (run.facts.get(REFRESHES) as Refreshes | undefined) ?? (new Map() as Refreshes);
  run.facts.set(REFRESHES, refreshes);
  return refreshes;
}

/** dnf and zypper refresh only the repositories that are enabled for the command. */
function keyOf(
  manager: PackageManager,
  { repo, fromrepo = repo, enablerepo, disablerepo, repos, proxy }: Refreshing,
): string {
  return JSON.stringify([proxy, manager.kind === 'rpm' && [fromrepo, enablerepo, disablerepo, repos]]);
}

function isDue(context: PlanContext, manager: PackageManager, options: Refreshing): boolean {
  return options.refresh ?? !refreshesOf(context).has(keyOf(manager, options));
}

function lastProblem(context: PlanContext, manager: PackageManager, options: Refreshing): string | undefined {
  return options.refresh === false ? undefined : refreshesOf(context).get(keyOf(manager, options))?.problem;
}

/** The index may be newer by the time that a stored plan is applied, and so offer versions which that did not show. */
export function confirmVersions({ services }: PlanContext, versions: ReadonlyMap<string, string>): void {
  const wanted = [...versions].map((entry) => entry.join(' '));
  services.witness?.restsOn(() => wanted.toSorted());
  services.witness?.confirm(
    'versions',
    wanted,
    `it would now install ${wanted.join(', ')}, which is not what the plan showed`,
  );
}

/** Refreshes the index if that is due, and tells what was wrong with the last refresh. */
export async function refreshIndex(
  acting: MinionRuntime,
  context: PlanContext,
  manager: PackageManager,
  options: Refreshing,
): Promise<string | undefined> {
  if (isDue(context, manager, options))
    refreshesOf(context).set(keyOf(manager, options), await manager.refresh(acting));
  return lastProblem(context, manager, options);
}

/**
 * For states that say "up to date", which an old index cannot show. A refresh rewrites the index, so no plan may make
 * one. If one is due, `plan` waits until a step has made it, or the rehearsal of a dry run.
 */
export async function planOnFreshIndex(
  context: PlanContext,
  manager: PackageManager,
  options: Refreshing,
  plan: () => Promise<Plan>,
): Promise<Plan> {
  const planUnless = (problem: string | undefined): Promise<Plan> => {
    if (problem === undefined) return plan();
    distrustIndex(context);
    throw new ExecutionError(`the package index could not be refreshed: ${problem}`);
  };
  if (!isDue(context, manager, options)) return planUnless(lastProblem(context, manager, options));
  if (context.run.yields) {
    const found = await plan();
    if (found.kind !== 'unchanged') return found;
    const comment = `${found.comment}, by the index as it is. A real run refreshes that first`;
    return routine(planChange({ would: comment, done: comment }));
  }
  const afterRefresh = async (acting: FunctionContext): Promise<Plan> =>
    planUnless(await refreshIndex(acting, context, manager, options));
  return {
    ...planChange(
      { would: 'The package index would be refreshed', done: 'The package index was refreshed' },
      // The report is that of the later plan, in which the refresh is no change.
      { changes: { refresh: true }, apply: async (acting) => applyPlan(await afterRefresh(acting), acting) },
    ),
    rehearse: async (acting) =>
      carryOut(await afterRefresh(acting), acting, { isDryRun: true, acted: () => {}, explain: messageOf }),
    isRehearsalFinal: true,
  };
}
