import { forgetObservations, guardedUrl, withoutCredentials } from '@muster/host';
import {
  defineState,
  type MinionRuntime,
  type Observer,
  type Plan,
  planChange,
  type State,
  withoutTool,
  withoutUser,
} from '@muster/runtime';
import { unchanged } from '@muster/states';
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

async function obstacleTo(context: Observer, { gem_bin = 'gem', user }: GemPlace): Promise<Plan | undefined> {
  return user ? withoutUser(user) : withoutTool(context, gem_bin);
}

/** gem ends with status 0 when it declines, as it does to remove a default gem, so `isDone` looks afterwards. */
function planned(
  verb: 'Installed' | 'Removed',
  name: string,
  act: (acting: MinionRuntime) => Promise<string>,
  isDone: (observer: Observer, said: string) => Promise<boolean>,
): Plan {
  return planChange(
    { would: `${name} would be ${verb.toLowerCase()}`, done: `${verb} ${name}` },
    {
      changes: new Map([[name, verb]]),
      async apply(acting) {
        const said = await act(acting);
        forgetObservations(acting);
        if (await isDone(acting, said)) return {};
        return { result: false, comment: `${name} was not ${verb.toLowerCase()}: ${withoutCredentials(said)}` };
      },
    },
  );
}

export function gemStates(): State[] {
  const params = { name: t.text, ...gemPlace, user: t.text.optional() };
  const source = (fun: string, summary: string, isWanted: boolean): State =>
    defineState({
      name: `gem.${fun}`,
      summary,
      params,
      async plan(args, context) {
        const obstacle = await obstacleTo(context, args);
        if (obstacle) return obstacle;
        const name = withoutCredentials(guardedUrl(context, args.name));
        const isDone = async (observer: Observer): Promise<boolean> =>
          (await gemSources(observer, args)).some((each) => each.replace(/\/$/, '') === name.replace(/\/$/, '')) ===
          isWanted;
        if (await isDone(context)) return unchanged(`${name} is ${isWanted ? 'a' : 'no'} source`);
        const act = (acting: MinionRuntime): Promise<string> =>
          runGem(acting, args, ['sources', isWanted ? '--add' : '--remove', args.name]);
        return planned(isWanted ? 'Installed' : 'Removed', name, act, isDone);
      },
    });
  return [
    defineState({
      name: 'gem.installed',
      summary: 'Make sure that a Ruby gem is installed.',
      params: { ...params, ...gemInstallOptions },
      plan: async (args, context) =>
        (await obstacleTo(context, args)) ??
        ((await hasGem(context, args, args.name, args.version))
          ? unchanged(`${args.name} is installed`)
          : planned(
              'Installed',
              args.name,
              (acting) => installGems(acting, args, [args.name]),
              // A gem that is named by its file, or that gemrc sends to another folder, is not listed under this name.
              async (observer, said) =>
                /^Successfully installed/m.test(said) || hasGem(observer, args, args.name, args.version),
            )),
    }),
    defineState({
      name: 'gem.removed',
      summary: 'Make sure that a Ruby gem is not installed.',
      params,
      plan: async (args, context) =>
        (await obstacleTo(context, args)) || !(await hasGem(context, args, args.name, undefined))
          ? unchanged(`${args.name} is not installed`)
          : planned(
              'Removed',
              args.name,
              (acting) => uninstallGems(acting, args, [args.name]),
              async (observer) => !(await hasGem(observer, args, args.name, undefined)),
            ),
    }),
    source('sources_add', 'Make sure that gem uses a source.', true),
    source('sources_remove', 'Make sure that gem does not use a source.', false),
  ];
}
