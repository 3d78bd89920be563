import { complaintOf, forgetObservations, withoutCredentials } from '@muster/host';
import type { Plan } from '@muster/runtime';
import {
  commandKeywords,
  defineCustomState as defineState,
  proxyArgument,
  type State,
  type StateContext,
  withoutUser,
} from '@muster/runtime';
import { blocked, change, failed, unchanged } from '@muster/states';
import { type Dict, t } from '@muster/values';
import { settings } from '../cmd/index.ts';
import {
  installDefaults,
  installParameters,
  type PipInstall,
  type PipUninstall,
  placeParameters,
  requirementList,
  uninstallParameters,
} from './parameters.ts';
import { doPipWork, isSatisfied, pipWork, type Requirement, readRequirement } from './plan.ts';
import { canonicalName, distributions, NoPipError } from './program.ts';
import { namesInFiles, pipUninstall } from './uninstall.ts';

/** An earlier state may install pip, or make the environment. */
export async function unlessWithoutPip(user: string | undefined, plan: () => Promise<Plan>): Promise<Plan> {
  try {
    return (await withoutUser(user)) ?? (await plan());
  } catch (error) {
    if (error instanceof NoPipError) return blocked(`Cannot go on: ${error.message}`);
    throw error;
  }
}

async function planInstall(context: StateContext, options: PipInstall, wanted: readonly Requirement[]): Promise<Plan> {
  const work = await pipWork(context, options, wanted);
  if (!work.isNeeded) return unchanged(`Everything is installed${options.upgrade ? ' and up to date' : ''}`);
  const what = withoutCredentials(
    [...work.packages.map(({ text }) => text), ...options.requirements, ...options.editable].join(', '),
  );
  return change({ comment: `Would install ${what}` }, async () => {
    const installed = await doPipWork(context, options, work);
    const changes = new Map<string, string | boolean>();
    if (installed.size === 0) return { comment: `pip found nothing to install for ${what}` };
    if (options.requirements.length > 0) changes.set('requirements', true);
    if (options.editable.length > 0) changes.set('editable', true);
    for (const { name, text } of work.packages) {
      const version = name === undefined ? '???' : installed.get(canonicalName(name));
      if (version) changes.set(`${name ?? withoutCredentials(text)}==${version}`, 'Installed');
    }
    // Such as what an extra needs, of a package that was there.
    if (changes.size === 0) for (const [name, version] of installed) changes.set(`${name}==${version}`, 'Installed');
    return { comment: `Installed ${what}`, changes };
  });
}

async function planRemoval(context: StateContext, name: string, options: PipUninstall): Promise<Plan> {
  const installed = await distributions(context, options);
  const { name: own = name, specifier = '' } = readRequirement(name);
  // By canonical name, what the changes call each.
  const labels = new Map((await namesInFiles(context, options)).map((each) => [canonicalName(each), each]));
  if (await isSatisfied(context, { ...installDefaults(), ...options }, own, specifier))
    labels.set(canonicalName(own), name);
  const found = [...labels].filter(([key]) => installed.has(key));
  if (found.length === 0)
    return unchanged(`${[name, ...options.requirements].map(withoutCredentials).join(', ')}: nothing is installed`);
  const what = found.map(([, label]) => label).join(', ');
  return change({ comment: `Would remove ${what}` }, async () => {
    const result = await pipUninstall(
      context,
      options,
      found.map(([key]) => key),
    );
    forgetObservations(context);
    const left = await distributions(context, options);
    const changes: Dict = new Map(found.filter(([key]) => !left.has(key)).map(([, label]) => [label, 'Removed']));
    // pip ends with status 0 when a package lies outside the environment that it may change.
    return changes.size === found.length
      ? { comment: `Removed ${what}`, changes }
      : { result: false, comment: `Could not remove all of ${what}: ${complaintOf(result)}`, changes };
  });
}

export function pipStates(): State[] {
  return [
    defineState({
      name: 'pip.installed',
      summary: 'Make sure that Python packages are installed.',
      params: {
        name: t.text.about('A requirement, such as django >=4,<5.'),
        pkgs: requirementList,
        pip_bin: placeParameters.bin_env.about('An older name for bin_env.'),
        ...commandKeywords,
        ...installParameters,
        env: settings.env.about('Another name for env_vars.'),
      },
      plan({ name, pkgs, pip_bin, env, ...given }, context) {
        const env_vars = env ? { ...env, ...given.env_vars } : given.env_vars;
        const options = { ...given, env_vars, bin_env: given.bin_env ?? pip_bin, saltenv: context.saltenv };
        const isNameALabel = pkgs.length + given.requirements.length + given.editable.length > 0;
        if (!isNameALabel && name.trim() === '') return failed('Give a name, pkgs or requirements');
        return unlessWithoutPip(given.user, () =>
          planInstall(context, options, (isNameALabel ? pkgs : requirementList.read([name])).map(readRequirement)),
        );
      },
    }),
    defineState({
      name: 'pip.removed',
      summary: 'Make sure that a Python package is not installed, nor those of requirements files.',
      params: { name: t.text, ...uninstallParameters },
      plan: ({ name, ...options }, context) =>
        unlessWithoutPip(options.user, () => planRemoval(context, name, { ...options, saltenv: context.saltenv })),
    }),
    defineState({
      name: 'pip.uptodate',
      summary: 'Upgrade every Python package of an environment.',
      params: { name: t.text, ...placeParameters, proxy: proxyArgument },
      plan: (place, context) =>
        unlessWithoutPip(place.user, async () => {
          const options = { ...installDefaults(), ...place, upgrade: true };
          const before = await distributions(context, options);
          const work = await pipWork(
            context,
            options,
            [...before.values()].map(({ name }) => readRequirement(name)),
          );
          if (!work.isNeeded) return unchanged('Everything is up to date');
          return change({ comment: `Would upgrade ${work.packages.map(({ text }) => text).join(', ')}` }, async () => {
            const installed = [...(await doPipWork(context, options, work))];
            const changes = Object.fromEntries(
              installed.map(([name, version]) => [name, { old: before.get(name)?.version ?? '', new: version }]),
            );
            return { comment: 'Upgraded', changes };
          });
        }),
    }),
  ];
}
