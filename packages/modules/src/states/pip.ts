import { blocked, change, type Plan, unchanged } from '@muster/states';
import { isDict, isList, str, t } from '@muster/values';
import { withoutCredentials } from '../net/proxy.ts';
import { forgetObservations } from '../observations.ts';
import { proxyArgument, unused } from '../parameters.ts';
import { installDefaults, installParameters, type PipInstall, placeParameters } from '../tools/pip/parameters.ts';
import { doPipWork, pipWork, type Requirement, readRequirement } from '../tools/pip/plan.ts';
import { canonicalName, distributions, NoPipError, runPip } from '../tools/pip/program.ts';
import { defineState, type State, type StateContext } from './define.ts';
import { withoutUser } from './support.ts';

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
    return { comment: `Installed ${what}`, changes };
  });
}

export function pipStates(): State[] {
  const pkgs = t.custom('a list of requirements', (value) =>
    isList(value) ? value.map((item) => (isDict(item) ? [...item].flat().map(str).join(' ') : str(item))) : undefined,
  );
  return [
    defineState({
      name: 'pip.installed',
      summary: 'Make sure that Python packages are installed.',
      params: {
        name: t.text.about('A requirement, such as django >=4,<5.'),
        pkgs: pkgs.default([]),
        pip_bin: t.text.optional(),
        ...installParameters,
      },
      plan({ name, pkgs, pip_bin, ...given }, context) {
        const options = { ...given, bin_env: given.bin_env ?? pip_bin, saltenv: context.saltenv };
        const isNameALabel = pkgs.length + given.requirements.length + given.editable.length > 0;
        return unlessWithoutPip(given.user, () =>
          planInstall(context, options, (isNameALabel ? pkgs : [name]).map(readRequirement)),
        );
      },
    }),
    defineState({
      name: 'pip.removed',
      summary: 'Make sure that a Python package is not installed.',
      params: {
        name: t.text,
        ...placeParameters,
        extra_args: installParameters.extra_args,
        proxy: unused,
        timeout: unused,
        log: unused,
      },
      plan: ({ name, extra_args, proxy: _, ...place }, context) =>
        unlessWithoutPip(place.user, async () => {
          const found = (await distributions(context, place)).get(canonicalName(readRequirement(name).name ?? name));
          if (!found) return unchanged(`${name} is not installed`);
          return change({ comment: `Would remove ${name}` }, async () => {
            const said = await runPip(context, place, ['uninstall', '--yes', ...extra_args, found.name]);
            forgetObservations(context);
            // pip ends with status 0 when the package lies outside the environment that it may change.
            if ((await distributions(context, place)).has(canonicalName(found.name)))
              return { result: false, comment: `${name} is still installed: ${said}` };
            return { comment: `Removed ${name}`, changes: new Map([[name, 'Removed']]) };
          });
        }),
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
