import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { forgetObservations, when, withoutCredentials } from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  moot,
  oneOrMore,
  type Plan,
  type PlanContext,
  planChange,
  proxyArgument,
  routine,
  type State,
  withoutUser,
} from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { settings } from '../cmd/index.ts';
import { askNpm, NPM_INSTALL, type NpmPlace, npmChanged, npmPackages, runNpm } from './program.ts';

async function obstacleTo({ host }: PlanContext, { dir, user, env }: NpmPlace): Promise<Plan | undefined> {
  // Another user, or another PATH, may have an npm of its own.
  if (!user && !env?.PATH && !host.hasTool('npm')) return blocked('npm is not installed');
  return dir && !existsSync(dir) ? blocked(`There is no folder ${dir}`) : withoutUser(user);
}

function readSpec(spec: string): { name: string | undefined; range: string | undefined } {
  const [, name, range] = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@(.+))?$/.exec(spec) ?? [];
  return name && /\.(tgz|tar|tar\.gz)$/.test(name) ? { name: undefined, range: undefined } : { name, range };
}

/** The host and path of a URL or of a short form such as `user/project`, however the scheme and login are written. */
function locationOf(address: string): string {
  return address
    .replace(/^(?:github:)?([\w-]+\/[^/:]+)$/, 'github.com/$1')
    .replace(/^([\w+]+:\/\/)?([^/]*@)?|(\.git)?(#.*)?$/g, '')
    .replace(/:(?!\d+\/)/, '/');
}

/** Whether npm's record of where a package came from is `spec`. It holds a commit, and no branch or tag. */
function cameFrom(spec: string, resolved: string): boolean {
  // npm writes a path relative to the package.
  if (resolved.startsWith('file:')) {
    const wanted = resolve('/', spec.replace(/^file:/, ''));
    return !/^(?!file:)[\w+]+:/.test(spec) && basename(wanted) === basename(resolved);
  }
  const [ref = '', commit = ''] = [spec, resolved].map((text) => text.split('#')[1]);
  return locationOf(spec) === locationOf(resolved) && commit.startsWith(ref);
}

async function isInstalled(context: PlanContext, place: NpmPlace, spec: string): Promise<boolean> {
  const installed = await npmPackages(context, place);
  const { name, range } = readSpec(spec);
  if (name === undefined) return [...installed.values()].some(({ resolved = '' }) => cameFrom(spec, resolved));
  const version = installed.get(name)?.version;
  if (version === undefined || range === undefined) return version !== undefined;
  const { satisfies, validRange } = (await import('semver')).default;
  // Otherwise it is a tag, such as latest, and only the registry knows what that stands for now.
  return validRange(range)
    ? satisfies(version, range)
    : (await askNpm(context, place, ['view', '--prefer-online', '--no-json'], [spec, 'version'])).trim() === version;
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
        pkgs: blankable(oneOrMore),
        ...place,
        force_reinstall: flag.default(false),
        registry: t.text.optional(),
        proxy: proxyArgument,
      },
      async plan(args, context) {
        const obstacle = await obstacleTo(context, args);
        if (obstacle) return obstacle;
        const specs = args.pkgs?.length ? args.pkgs : [args.name];
        const lacking: string[] = [];
        for (const spec of specs) if (!(await isInstalled(context, args, spec))) lacking.push(spec);
        const missing = args.force_reinstall ? specs : lacking;
        if (missing.length === 0) return unchanged('Everything is installed');
        const shown = missing.map(withoutCredentials);
        return routine(
          planChange(
            { would: `Would install ${shown.join(', ')}`, done: `Installed ${shown.join(', ')}` },
            {
              changes: { old: [], new: shown },
              async apply(acting) {
                await runNpm(acting, args, [...NPM_INSTALL, ...when(args.force_reinstall, '--force')], missing);
                forgetObservations(acting);
                const installed = await npmPackages(acting, args);
                const absent = missing
                  .flatMap((spec) => readSpec(spec).name ?? [])
                  .filter((name) => !installed.has(name));
                if (absent.length === 0) return {};
                return {
                  result: false,
                  comment: `npm ended without an error, but did not install ${absent.join(', ')}`,
                };
              },
            },
          ),
          lacking.length === 0,
        );
      },
    }),
    defineState({
      name: 'npm.removed',
      summary: 'Make sure that an npm package is not installed.',
      params: { name: t.text, ...place },
      async plan(args, context) {
        const { name } = args;
        if ((await obstacleTo(context, args)) || !(await npmPackages(context, args)).has(name))
          return unchanged(`${name} is not installed`);
        return planChange(
          { would: `Would remove ${name}`, done: `Removed ${name}` },
          {
            changes: new Map([[name, 'Removed']]),
            async apply(acting) {
              await runNpm(acting, args, ['uninstall', '--no-audit', '--no-fund'], [name]);
              forgetObservations(acting);
              if (!(await npmPackages(acting, args)).has(name)) return {};
              return { result: false, comment: `${name} is still installed. Another package may need it` };
            },
          },
        );
      },
    }),
    defineState({
      name: 'npm.bootstrap',
      summary: "Install what a project's package.json asks for.",
      params: {
        name: t.text.about("The project's folder."),
        user: place.user,
        env: place.env,
        silent: moot('It changes only what npm logs.'),
        proxy: proxyArgument,
      },
      async plan({ name, ...others }, context) {
        const project = { ...others, dir: name };
        const obstacle = await obstacleTo(context, project);
        if (obstacle) return obstacle;
        if (!npmChanged(await askNpm(context, project, [...NPM_INSTALL, '--dry-run', '--ignore-scripts'])))
          return unchanged(`${name} has its packages`);
        return planChange(
          { would: `Would install the packages of ${name}`, done: `Installed the packages of ${name}` },
          {
            changes: new Map([[name, 'Bootstrapped']]),
            async apply(acting) {
              await runNpm(acting, project, NPM_INSTALL);
            },
          },
        );
      },
    }),
  ];
}
