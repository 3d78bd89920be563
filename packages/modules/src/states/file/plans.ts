import { dirname } from 'node:path';
import { blocked, type Plan } from '@muster/states';
import { type Dict, dict, isDict, type Plain, toValue } from '@muster/values';
import type { SourceFile } from '../../files/contents.ts';
import { isFolder } from '../../files/paths.ts';

/** An earlier state may supply what is missing, so a dry run still shows the changes. */
export function unlessBlocked(problem: string | undefined, plan: Plan): Plan {
  return problem === undefined || plan.kind === 'failed' ? plan : blocked(problem, plan.changes);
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
  return { ...plan, apply: () => Promise.resolve().then(plan.apply).finally(file.discard) };
}

/** The changes of a plan with some more. */
export function extendedChanges(changes: Plan['changes'], more: Record<string, Plain | undefined>): Dict {
  const others = toValue(changes ?? {});
  return new Map([...(isDict(others) ? others : []), ...dict(more)]);
}
