import { when } from '@muster/host';
import {
  count,
  defineFunction,
  type ExecutionFunction,
  flag,
  moot,
  oneOrMore,
  proxyArgument,
  succeeds,
} from '@muster/runtime';
import { parseJson, t, toValue } from '@muster/values';
import { settings } from '../cmd/index.ts';
import { NPM_INSTALL, npmPackages, runNpm } from './program.ts';

export function npmFunctions(): ExecutionFunction[] {
  const place = { dir: t.text.optional().about('By default, packages are global.'), runas: t.text.optional() };
  return [
    defineFunction({
      name: 'npm.install',
      summary: "Install npm packages, or with none given, those of dir's package.json.",
      example: 'typescript',
      params: {
        pkg: t.text.optional(),
        pkgs: oneOrMore.default([]),
        ...place,
        registry: t.text.optional(),
        env: settings.env,
        dry_run: flag.default(false),
        silent: moot('It changes only what npm logs.'),
        proxy: proxyArgument,
      },
      async run({ pkg, pkgs, dry_run, runas, ...others }, context) {
        const said = await runNpm(
          context,
          { ...others, user: runas },
          [...NPM_INSTALL, ...when(dry_run, '--dry-run')],
          pkg ? [pkg] : pkgs,
        );
        // Install scripts may print before the summary.
        const summary = /^\{$.*^\}$/ms.exec(said)?.[0];
        return summary ? parseJson(summary) : said;
      },
    }),
    defineFunction({
      name: 'npm.uninstall',
      summary: 'Remove an npm package.',
      example: 'typescript',
      params: { pkg: t.text, ...place, env: settings.env },
      run: (bound, context) =>
        succeeds(context, () =>
          runNpm(context, { ...bound, user: bound.runas }, ['uninstall', '--no-audit'], [bound.pkg]),
        ),
    }),
    defineFunction({
      name: 'npm.list',
      summary: 'Give the installed npm packages.',
      params: { pkg: t.text.optional(), ...place, env: settings.env, depth: count.default(0) },
      async run(bound, context) {
        const packages = [...(await npmPackages(context, { ...bound, user: bound.runas }, bound.depth))].filter(
          ([name]) => !bound.pkg || name === bound.pkg,
        );
        return new Map(packages.map(([name, facts]) => [name, toValue({ ...facts })]));
      },
    }),
  ];
}
