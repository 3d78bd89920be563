import {
  defineState,
  flag,
  type MinionRuntime,
  type Plan,
  type PlanContext,
  planChange,
  type State,
  unsupported,
} from '@muster/runtime';
import { type StepResult, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { removalChanges, removalTargets, transaction } from '../operations.ts';
import { handedOn, normalize, packageList, repositoryParameters } from '../parameters.ts';

function removalParameters() {
  return {
    name: t.text,
    version: t.text.optional().about('Removes it only at this version.'),
    pkgs: packageList.optional().about('Several packages, each a name or name: version. They replace name.'),
    ignore_epoch: flag.optional().about('By default the epoch counts only if the given version has one.'),
    ...repositoryParameters(),
    normalize,
    ...handedOn,
    sources: unsupported(null, 'Name the packages under pkgs.'),
  };
}

function removalState(done: 'removed' | 'purged', summary: string): State {
  const purge = done === 'purged';
  const plan = async (
    wanted: InferFields<ReturnType<typeof removalParameters>>,
    context: PlanContext,
  ): Promise<Plan> => {
    const manager = packageManager(context, wanted);
    const entries = wanted.pkgs ?? [[wanted.name, wanted.version || undefined]];
    const find = () => removalTargets(manager, entries, purge, wanted.ignore_epoch);
    const targets = await find();
    if (targets.length === 0) return unchanged('The packages are not installed');
    const names = targets.map(({ name }) => name);
    const changes = Object.fromEntries(names.map((name) => [name, { new: done, old: '' }]));
    const apply = async (acting: MinionRuntime): Promise<StepResult> => {
      const result = await transaction(acting, manager, () => manager.remove(acting, targets, purge));
      const remaining = (await find()).map(({ name }) => name);
      const failure = result.failure ?? (remaining.length > 0 ? `Still installed: ${remaining.join(', ')}` : undefined);
      const hasChanged = Object.keys({ ...result.changes, ...result.purged }).length > 0;
      return {
        result: failure === undefined,
        comment: failure,
        changes: hasChanged ? removalChanges(manager, result, purge) : {},
      };
    };
    const listed = names.join(', ');
    return planChange(
      {
        would: `Would be ${done}, with what depends on them: ${listed}`,
        done: `${purge ? 'Purged' : 'Removed'} ${listed}`,
      },
      { changes, apply },
    );
  };
  return defineState({ name: `pkg.${done}`, summary, params: removalParameters(), plan, react: plan });
}

export function removalStates(): State[] {
  return [
    removalState('removed', 'Make sure that packages are not installed.'),
    removalState('purged', 'Make sure that packages and their configuration files are gone.'),
  ];
}
