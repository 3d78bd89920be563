import { complaintOf, forgetObservations, withoutCredentials } from '@muster/host';
import {
  commandKeywords,
  defineState,
  type Plan,
  type PlanContext,
  planChange,
  proxyArgument,
  routine,
  type State,
  withoutUser,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type Dict, type Plain, t } from '@muster/values';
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
import { doPipWork, isSatisfied, type PipWork, pipWork, type Requirement, readRequirement } from './plan.ts';
import { canonicalName, distributions, NoPipError } from './program.ts';
import { namesInFiles, pipUninstall } from './uninstall.ts';

/** Stands in `changes` for what only acting can tell, such as the version that pip picks. */
export const UNKNOWN = '???';

/** An earlier state may install pip, or make the environment. */
export async function unlessWithoutPip(user: string | undefined, plan: () => Promise<Plan>): Promise<Plan> {
  try {
    return (await withoutUser(user)) ?? (await plan());
  } catch (error) {
    if (error instanceof NoPipError) return blocked(`Cannot go on: ${error.message}`);
    throw error;
  }
}

/** `versionOf` gives nothing for a package that stays as it is. */
function installChanges(
  options: PipInstall,
  { packages }: PipWork,
  versionOf: (name: string, specifier: string | undefined) => string | undefined,
): Dict {
  const changes: Dict = new Map();
  if (options.requirements.length > 0) changes.set('requirements', true);
  if (options.editable.length > 0) changes.set('editable', true);
  for (const { name, text, specifier } of packages) {
    const version = name === undefined ? UNKNOWN : versionOf(name, specifier);
    if (version) changes.set(`${name ?? withoutCredentials(text)}==${version}`, 'Installed');
  }
  return changes;
}

async function planInstall(context: PlanContext, options: PipInstall, wanted: readonly Requirement[]): Promise<Plan> {
  const work = await pipWork(context, options, wanted);
  if (!work.isNeeded) return unchanged(`Everything is installed${options.upgrade ? ' and up to date' : ''}`);
  const what = withoutCredentials(
    [...work.packages.map(({ text }) => text), ...options.requirements, ...options.editable].join(', '),
  );
  return routine(
    planChange(
      { would: `Would install ${what}`, done: `Installed ${what}` },
      {
        changes: installChanges(options, work, (_, specifier = '') => /^===?([^,*]+)$/.exec(specifier)?.[1] ?? UNKNOWN),
        async apply(acting) {
          const installed = await doPipWork(acting, options, work);
          if (installed.size === 0) return { comment: `pip found nothing to install for ${what}`, changes: {} };
          const changes = installChanges(options, work, (name) => installed.get(canonicalName(name)));
          // Such as what an extra needs, of a package that was there.
          if (changes.size === 0)
            for (const [name, version] of installed) changes.set(`${name}==${version}`, 'Installed');
          return { changes };
        },
      },
    ),
    work.isRoutine === true,
  );
}

async function planRemoval(context: PlanContext, name: string, options: PipUninstall): Promise<Plan> {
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
  const removalOf = (packages: typeof found): Dict => new Map(packages.map(([, label]) => [label, 'Removed']));
  return planChange(
    { would: `Would remove ${what}`, done: `Removed ${what}` },
    {
      changes: removalOf(found),
      async apply(acting) {
        const result = await pipUninstall(
          acting,
          options,
          found.map(([key]) => key),
        );
        forgetObservations(acting);
        const left = await distributions(acting, options);
        const gone = found.filter(([key]) => !left.has(key));
        if (gone.length === found.length) return {};
        // pip ends with status 0 when a package lies outside the environment that it may change.
        return {
          result: false,
          comment: `Could not remove all of ${what}: ${complaintOf(result)}`,
          changes: removalOf(gone),
        };
      },
    },
  );
}

export function pipStates(): State[] {
  return [
    defineState({
      name: 'pip.installed',
      previewsAside: true,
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
      previewsAside: true,
      summary: 'Make sure that a Python package is not installed, nor those of requirements files.',
      params: { name: t.text, ...uninstallParameters },
      plan: ({ name, ...options }, context) =>
        unlessWithoutPip(options.user, () => planRemoval(context, name, { ...options, saltenv: context.saltenv })),
    }),
    defineState({
      name: 'pip.uptodate',
      previewsAside: true,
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
          const names = work.packages.map(({ text }) => text);
          const upgradesTo = (versions: [name: string, version: string][]): Plain =>
            Object.fromEntries(
              versions.map(([name, version]) => [name, { old: before.get(name)?.version ?? '', new: version }]),
            );
          return planChange(
            { would: `Would upgrade ${names.join(', ')}`, done: 'Upgraded' },
            {
              changes: upgradesTo(names.map((name) => [canonicalName(name), UNKNOWN])),
              apply: async (acting) => ({ changes: upgradesTo([...(await doPipWork(acting, options, work))]) }),
            },
          );
        }),
    }),
  ];
}
