import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { blocked, change, type Plan, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { settings } from '../functions/cmd/parameters.ts';
import { hasTool } from '../host/tool.ts';
import { when } from '../host/words.ts';
import { withoutCredentials } from '../net/proxy.ts';
import { flag, oneOrMore, proxyArgument, unused } from '../parameters.ts';
import { NPM_INSTALL, type NpmPlace, npmChanged, npmPackages, runNpm } from '../tools/npm.ts';
import { defineState, type State, type StateContext } from './define.ts';
import { withoutUser } from './support.ts';

async function obstacleTo({ dir, user, env }: NpmPlace): Promise<Plan | undefined> {
  // Another user, or another PATH, may have an npm of its own.
  if (!user && !env?.PATH && !hasTool('npm')) return blocked('npm is not installed');
  return dir && !existsSync(dir) ? blocked(`There is no folder ${dir}`) : withoutUser(user);
}

async function isInstalled(context: StateContext, place: NpmPlace, spec: string): Promise<boolean> {
  const installed = await npmPackages(context, place);
  const [, name, range] = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@(.+))?$/.exec(spec) ?? [];
  if (name === undefined) {
    const ending = basename(spec).replace(/(\.git)?(#.*)?$/, '');
    return [...installed.values()].some(
      ({ resolved = '' }) => basename(resolved).replace(/(\.git)?(#.*)?$/, '') === ending,
    );
  }
  const version = installed.get(name)?.version;
  if (version === undefined || range === undefined) return version !== undefined;
  const { satisfies, validRange } = (await import('semver')).default;
  // Otherwise it is a tag, such as latest, and only the registry knows what that stands for now.
  return validRange(range)
    ? satisfies(version, range)
    : (await runNpm(context, place, ['view', '--prefer-online'], [spec, 'version'])).trim() === version;
}

export function npmStates(): State[] {
  const place = {
    dir: t.text.optional().about('By default, packages are global.'),
    user: t.text.optional(),
    env: settings.env,
  };
  return [
    defineState({
      name: 'npm.installed',
      summary: 'Make sure that npm packages are installed.',
      params: {
        name: t.text.about('A package, perhaps with @ and a version, range or tag.'),
        pkgs: oneOrMore.optional(),
        ...place,
        force_reinstall: flag.default(false),
        registry: t.text.optional(),
        proxy: proxyArgument,
      },
      async plan(args, context) {
        const obstacle = await obstacleTo(args);
        if (obstacle) return obstacle;
        const missing: string[] = [];
        for (const spec of args.pkgs?.length ? args.pkgs : [args.name])
          if (args.force_reinstall || !(await isInstalled(context, args, spec))) missing.push(spec);
        if (missing.length === 0) return unchanged('Everything is installed');
        const changes = { old: [], new: missing.map(withoutCredentials) };
        return change({ comment: `Would install ${changes.new.join(', ')}`, changes }, async () => {
          await runNpm(context, args, [...NPM_INSTALL, ...when(args.force_reinstall, '--force')], missing);
          return { comment: `Installed ${changes.new.join(', ')}`, changes };
        });
      },
    }),
    defineState({
      name: 'npm.removed',
      summary: 'Make sure that an npm package is not installed.',
      params: { name: t.text, ...place },
      async plan(args, context) {
        const { name } = args;
        if ((await obstacleTo(args)) || !(await npmPackages(context, args)).has(name))
          return unchanged(`${name} is not installed`);
        return change({ comment: `Would remove ${name}` }, async () => {
          await runNpm(context, args, ['uninstall', '--no-audit', '--no-fund'], [name]);
          return { comment: `Removed ${name}`, changes: new Map([[name, 'Removed']]) };
        });
      },
    }),
    defineState({
      name: 'npm.bootstrap',
      summary: "Install what a project's package.json asks for.",
      params: {
        name: t.text.about("The project's folder."),
        user: place.user,
        env: place.env,
        silent: unused,
        proxy: proxyArgument,
      },
      async plan({ name, ...others }, context) {
        const project = { ...others, dir: name };
        const obstacle = await obstacleTo(project);
        if (obstacle) return obstacle;
        if (!npmChanged(await runNpm(context, project, [...NPM_INSTALL, '--dry-run', '--ignore-scripts'])))
          return unchanged(`${name} has its packages`);
        const changes = new Map([[name, 'Bootstrapped']]);
        return change({ comment: `Would install the packages of ${name}`, changes }, async () => {
          await runNpm(context, project, NPM_INSTALL);
          return { comment: `Installed the packages of ${name}`, changes };
        });
      },
    }),
  ];
}
