import { blocked, change, type Plan, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { hasTool } from '../host/tool.ts';
import { guardedUrl, withoutCredentials } from '../net/proxy.ts';
import {
  type GemPlace,
  gemInstallOptions,
  gemPlace,
  gemSources,
  hasGem,
  installGems,
  runGem,
  uninstallGems,
} from '../tools/gem.ts';
import { defineState, type State } from './define.ts';
import { withoutUser } from './support.ts';

async function obstacleTo({ gem_bin, user }: GemPlace): Promise<Plan | undefined> {
  return user || hasTool(gem_bin) ? withoutUser(user) : blocked(`${gem_bin} is not installed`);
}

function planned(verb: 'Installed' | 'Removed', name: string, act: () => Promise<unknown>): Plan {
  return change({ comment: `${name} would be ${verb.toLowerCase()}` }, async () => {
    await act();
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
        if ((await gemSources(context, args)).includes(name) === isWanted)
          return unchanged(`${name} is ${isWanted ? 'a' : 'no'} source`);
        return planned(isWanted ? 'Installed' : 'Removed', name, () =>
          runGem(context, args, ['sources', isWanted ? '--add' : '--remove', args.name]),
        );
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
          : planned('Installed', args.name, () => installGems(context, args, [args.name]))),
    }),
    defineState({
      name: 'gem.removed',
      summary: 'Make sure that a Ruby gem is not installed.',
      params,
      plan: async (args, context) =>
        (await obstacleTo(args)) || !(await hasGem(context, args, args.name, undefined))
          ? unchanged(`${args.name} is not installed`)
          : planned('Removed', args.name, () => uninstallGems(context, args, [args.name])),
    }),
    source('sources_add', 'Make sure that gem uses a source.', true),
    source('sources_remove', 'Make sure that gem does not use a source.', false),
  ];
}
