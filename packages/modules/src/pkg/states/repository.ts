import { withoutCredentials } from '@muster/host';
import { defineState, type MinionRuntime, planChange, planSteps, type State, unsupported } from '@muster/runtime';
import { failed, type StepResult, unchanged } from '@muster/states';
import { str, t } from '@muster/values';
import { parseLine } from '../apt-sources.ts';
import { packageManager, repositories } from '../choose.ts';
import { removalSettings, repositorySettings } from '../repositories.ts';
import { distrustIndex, refreshIndex } from './index-refresh.ts';

/** Whether apt's complaint is about this repository and not only about others. */
function concerns(problem: string, name: string): boolean {
  const uri = parseLine(name)?.uri;
  return uri === undefined || problem.includes(withoutCredentials(uri).replace(/\/+$/, ''));
}

export function repositoryStates(): State[] {
  const name = t.text.about('apt: a line of a sources list. dnf and zypper: the id of the repository.');
  const settings = repositorySettings();
  return [
    defineState({
      name: 'pkgrepo.managed',
      summary:
        "Make sure that a repository is configured. With dnf and zypper, any other argument is one of the repository's settings.",
      params: { name, ...settings, repo: unsupported(null, 'The argument is called name.') },
      keywords: true,
      async plan(wanted, context) {
        const { enabled, disabled, key_url, key_text, keyid, proxy } = wanted;
        if (enabled !== undefined && enabled === disabled) return failed('enabled and disabled contradict each other');
        if ([key_url, key_text, keyid?.length].filter(Boolean).length > 1) {
          return failed('Give only one of key_url, key_text and keyid');
        }
        const manager = packageManager(context, { proxy, timeout: Number(wanted.timeout) });
        const shown = withoutCredentials(wanted.name);
        const ignored = manager.kind === 'apt' ? [...wanted.keywords.keys()].map((key) => str(key)) : [];
        const warnings = ignored.length > 0 ? [`An apt repository has no setting ${ignored.join(', ')}.`] : [];
        const edit = await repositories(context).planSetting(wanted.name, { ...wanted, saltenv: context.saltenv });
        if (!edit) return { ...unchanged(`The repository ${shown} is configured`), warnings };

        const { changes } = edit;
        const done = `The repository ${shown} was configured`;
        const save = (acting: MinionRuntime): Promise<void> => edit.apply(acting).then(() => distrustIndex(context));
        const read = async (acting: MinionRuntime): Promise<StepResult> => {
          const problem = await refreshIndex(acting, context, manager, { refresh: true, proxy });
          if (problem === undefined) return {};
          if (!concerns(problem, wanted.name)) return { warnings: [...warnings, problem] };
          return { result: false, comment: `${done}, but cannot be read: ${problem}` };
        };
        const refreshes = manager.kind === 'apt' && (wanted.refresh ?? wanted.refresh_db ?? true);
        return planChange(
          { would: `The repository ${shown} would be configured`, done, warnings },
          { changes, apply: save },
          ...(refreshes ? [{ changes, apply: read }] : []),
        );
      },
    }),
    defineState({
      name: 'pkgrepo.absent',
      summary: 'Make sure that a repository is not configured. It ignores the other arguments of pkgrepo.managed.',
      params: { name, ...removalSettings() },
      keywords: true,
      plan(unwanted, context) {
        const shown = withoutCredentials(unwanted.name);
        const edit = repositories(context).planRemoval(unwanted.name, unwanted);
        if (!edit) return unchanged(`The repository ${shown} is not configured`);
        return planSteps(`The repository ${shown}`, [
          {
            verb: 'removed',
            changes: edit.changes,
            apply: (acting) => edit.apply(acting).then(() => distrustIndex(context)),
          },
        ]);
      },
    }),
  ];
}
