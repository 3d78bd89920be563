import { dirname } from 'node:path';
import { isFolder } from '@muster/host';
import { applyPlan, type Plan, type SourceFile, type Step } from '@muster/runtime';
import { blocked, previewOf } from '@muster/states';
import { type Dict, dict, isDict, type Plain, toValue } from '@muster/values';

/** An earlier state may supply what is missing, so a dry run still shows the changes. */
export function unlessBlocked(problem: string | undefined, plan: Plan): Plan {
  if (problem === undefined || plan.kind === 'failed') return plan;
  return { ...blocked(problem, previewOf(plan)), previewsAside: plan.previewsAside };
}

export function missingParent(path: string, makedirs: boolean): string | undefined {
  const parent = dirname(path);
  return makedirs || isFolder(parent) ? undefined : `The directory ${parent} does not exist. makedirs: True creates it`;
}

/** For `keep_source: False`. */
export function discardingAfterwards(plan: Plan, file: Pick<SourceFile, 'discard'>): Plan {
  if (plan.kind !== 'change') {
    file.discard();
    return plan;
  }
  const apply: Step['apply'] = (context) => applyPlan(plan, context).finally(file.discard);
  return { ...plan, steps: [{ changes: previewOf(plan) ?? {}, apply }] };
}

/** The changes of a plan with some more. */
export function extendedChanges(changes: Plain | undefined, more: Record<string, Plain | undefined>): Dict {
  const others = toValue(changes ?? {});
  return new Map([...(isDict(others) ? others : []), ...dict(more)]);
}
