import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';
import {
  gemInstallOptions,
  gemPlace,
  gemSources,
  installedGems,
  installGems,
  runGem,
  uninstallGems,
} from './program.ts';

export function gemFunctions(): ExecutionFunction[] {
  const gems = t.text.refined('names separated by spaces', (text) => text.split(/\s+/).filter(Boolean));
  const runas = t.text.optional();
  const place = { ruby: gemPlace.ruby, runas, gem_bin: gemPlace.gem_bin };
  return [
    defineFunction({
      name: 'gem.install',
      summary: 'Install Ruby gems.',
      example: 'rake',
      params: { gems, ...gemPlace, runas, ...gemInstallOptions },
      run: (bound, context) => installGems(context, { ...bound, user: bound.runas }, bound.gems),
    }),
    defineFunction({
      name: 'gem.uninstall',
      summary: 'Remove every version of Ruby gems.',
      example: 'rake',
      params: { gems, ...place },
      run: (bound, context) => uninstallGems(context, { ...bound, user: bound.runas }, bound.gems),
    }),
    defineFunction({
      name: 'gem.list',
      summary: 'Give the installed gems and their versions.',
      params: { prefix: t.text.default(''), ...place },
      run: async (bound, context) =>
        new Map(
          [...(await installedGems(context, { ...bound, user: bound.runas }))].filter(([name]) =>
            name.startsWith(bound.prefix),
          ),
        ),
    }),
    defineFunction({
      name: 'gem.sources_list',
      summary: 'List the sources of gems.',
      params: place,
      run: (bound, context) => gemSources(context, { ...bound, user: bound.runas }),
    }),
    defineFunction({
      name: 'gem.version',
      summary: "Give gem's own version.",
      params: place,
      run: (bound, context) => runGem(context, { ...bound, user: bound.runas }, ['--version']),
    }),
  ];
}
