import { forgetObservations, guardedUrl, hasTool, withoutCredentials } from '@muster/host';
import type { Plan } from '@muster/runtime';
import { defineCustomState as defineState, type State, type StateContext, withoutUser } from '@muster/runtime';
import { blocked, change, unchanged } from '@muster/states';
import { t } from '@muster/values';
import {
  type GemPlace,
  gemInstallOptions,
  gemPlace,
  gemSources,
  hasGem,
  installGems,
  runGem,
  uninstallGems,
} from './program.ts';

async function obstacleTo({ gem_bin = 'gem', user }: GemPlace): Promise<Plan | undefined> {
  return user || hasTool(gem_bin) ? withoutUser(user) : blocked(`${gem_bin} is not installed`);
}

/** gem ends with status 0 when it declines, as it does to remove a default gem, so `isDone` looks afterwards. */
function planned(
  context: StateContext,
  verb: 'Installed' | 'Removed',
  name: string,
  act: () => Promise<string>,
  isDone: (said: string) => Promise<boolean>,
): Plan {
  return change({ comment: `${name} would be ${verb.toLowerCase()}` }, async () => {
    const said = await act();
    forgetObservations(context);
    if (!(await isDone(said)))
      return { result: false, comment: `${name} was not ${verb.toLowerCase()}: ${withoutCredentials(said)}` };
    return { comment: `${verb} ${name}`, changes: new Map([[name, verb]]) };
  });
}

export function gemStates(): State[] {
  const params = { name: t.text, ...gemPlace, user: t.text.optional() };
  const source = (fun: string, summary: string, isWanted: boolean): State =>
    defineState({
      name: `gem.${fun}`,
      summary,
      params,
      async plan(args, context) {
        const obstacle = await obstacleTo(args);
        if (obstacle) return obstacle;
        const name = withoutCredentials(guardedUrl(context, args.name));
        const isDone = async (): Promise<boolean> =>
          (await gemSources(context, args)).some((each) => each.replace(/\/$/, '') === name.replace(/\/$/, '')) ===
          isWanted;
        if (await isDone()) return unchanged(`${name} is ${isWanted ? 'a' : 'no'} source`);
        const act = (): Promise<string> =>
          runGem(context, args, ['sources', isWanted ? '--add' : '--remove', args.name]);
        return planned(context, isWanted ? 'Installed' : 'Removed', name, act, isDone);
      },
    });
  return [
    defineState({
      name: 'gem.installed',
      summary: 'Make sure that a Ruby gem is installed.',
      params: { ...params, ...gemInstallOptions },
      plan: async (args, context) =>
        (await obstacleTo(args)) ??
        ((await hasGem(context, args, args.name, args.version))
          ? unchanged(`${args.name} is installed`)
          : planned(
              context,
              'Installed',
              args.name,
              () => installGems(context, args, [args.name]),
              // A gem that is named by its file, or that gemrc sends to another folder, is not listed under this name.
              async (said) => /^Successfully installed/m.test(said) || hasGem(context, args, args.name, args.version),
            )),
    }),
    defineState({
      name: 'gem.removed',
      summary: 'Make sure that a Ruby gem is not installed.',
      params,
      plan: async (args, context) =>
        (await obstacleTo(args)) || !(await hasGem(context, args, args.name, undefined))
          ? unchanged(`${args.name} is not installed`)
          : planned(
              context,
              'Removed',
              args.name,
              () => uninstallGems(context, args, [args.name]),
              async () => !(await hasGem(context, args, args.name, undefined)),
            ),
    }),
    source('sources_add', 'Make sure that gem uses a source.', true),
    source('sources_remove', 'Make sure that gem does not use a source.', false),
  ];
}
