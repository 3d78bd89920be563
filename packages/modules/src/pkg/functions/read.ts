import { ExecutionError, NotSupportedError } from '@muster/host';
import { defineFunction, type ExecutionFunction, each, flag, unsupported } from '@muster/runtime';
import { compareText, type Plain, t } from '@muster/values';
import { packageManager, usesZypper } from '../choose.ts';
import { isPattern, namesMatching, newerVersions, refreshOrFail } from '../operations.ts';
import { repositoryParameters } from '../parameters.ts';
import { withoutEpoch } from '../versions.ts';
import { readLocks } from '../zypper-locks.ts';

/** One name gives its answer alone, and several give a dictionary. */
function oneOrMany(names: readonly string[], answers: readonly (readonly [string, Plain])[]): Plain {
  if (names.length === 0) return '';
  return names.length === 1 && !names.some(isPattern) ? (answers[0]?.[1] ?? '') : Object.fromEntries(answers);
}

function installedReaders(): ExecutionFunction[] {
  const versions_as_list = flag.default(false);
  const shown = (versions: readonly string[], asList: boolean): Plain => (asList ? versions : versions.join(','));
  return [
    defineFunction({
      name: 'pkg.version',
      summary:
        'Return the installed version of a package, or empty text. Several names or a pattern give a dictionary.',
      example: 'nginx',
      rest: t.text,
      options: { versions_as_list },
      keywords: true,
      readOnly: true,
      async run({ rest, versions_as_list }, context) {
        const manager = packageManager(context);
        const installed = await manager.installed(rest.some(isPattern) ? undefined : rest);
        const names = rest.flatMap((name) => (isPattern(name) ? namesMatching(installed, name) : [name]));
        return oneOrMany(
          rest,
          names.map((name) => [name, shown(installed.get(manager.normalize(name)) ?? [], versions_as_list)]),
        );
      },
    }),
    defineFunction({
      name: 'pkg.list_pkgs',
      summary: 'Return the installed packages with their versions.',
      params: {
        versions_as_list,
        removed: flag.default(false).about('Lists the removed packages whose configuration remains instead.'),
        purge_desired: unsupported(false),
      },
      options: each('root includes', unsupported()),
      keywords: true,
      readOnly: true,
      async run({ versions_as_list, removed }, context) {
        const manager = packageManager(context);
        const packages = [...(await (removed ? manager.leftovers() : manager.installed()))];
        packages.sort(([a], [b]) => compareText(a, b));
        return Object.fromEntries(packages.map(([name, versions]) => [name, shown(versions, versions_as_list)]));
      },
    }),
    defineFunction({
      name: 'pkg.version_cmp',
      summary: "Return -1, 0 or 1 as the first version is older, the same or newer, by the package manager's rules.",
      example: '1.10-1 1.9-2',
      params: { pkg1: t.text, pkg2: t.text, ignore_epoch: flag.default(false) },
      options: each('ver1 ver2', unsupported(null, 'They are called pkg1 and pkg2.')),
      keywords: true,
      readOnly: true,
      run({ pkg1, pkg2, ignore_epoch }, context) {
        const { compare } = packageManager(context);
        return ignore_epoch ? compare(withoutEpoch(pkg1), withoutEpoch(pkg2)) : compare(pkg1, pkg2);
      },
    }),
    defineFunction({
      name: 'pkg.normalize_name',
      summary: "Drop the architecture from a package's name if it is the machine's own.",
      params: { name: t.text },
      run: ({ name }, context) => packageManager(context).normalize(name),
    }),
    defineFunction({
      name: 'pkg.list_holds',
      summary: 'List the packages that are held at their versions.',
      params: {
        pattern: unsupported().ifEmpty(null),
        full: flag.default(true).about('dnf and zypper: with False, gives the names without their versions.'),
      },
      options: { root: unsupported() },
      run: async ({ full }, context) =>
        full ? packageManager(context).holdEntries() : [...(await packageManager(context).holds())],
    }),
    defineFunction({
      name: 'pkg.list_locks',
      summary: "Describe zypper's locks, by the name or pattern that each has.",
      params: { root: unsupported() },
      run(_, context) {
        if (!usesZypper(context)) throw new NotSupportedError('pkg.list_locks without zypper');
        return Object.fromEntries(readLocks(context).map(({ solvable_name, ...lock }) => [solvable_name, lock]));
      },
    }),
    defineFunction({
      name: 'pkg.owner',
      summary: 'Return the package that a file belongs to, or empty text. Several paths give a dictionary.',
      example: '/usr/bin/ssh',
      rest: t.text,
      async run({ rest }, context) {
        const manager = packageManager(context);
        return oneOrMany(rest, await Promise.all(rest.map(async (path) => [path, await manager.owner(path)] as const)));
      },
    }),
    defineFunction({
      name: 'pkg.file_list',
      summary: 'List the files of installed packages.',
      example: 'nginx',
      rest: t.text,
      async run({ rest }, context) {
        if (rest.length === 0) throw new ExecutionError('name at least one package');
        const manager = packageManager(context);
        return { errors: [], files: (await Promise.all(rest.map((name) => manager.files(name)))).flat() };
      },
    }),
  ];
}

function repositoryReaders(): ExecutionFunction[] {
  const refresh = flag.default(true).about('Refreshes the index first.');
  const options = { refresh, ...repositoryParameters() };
  const latest = (name: string): ExecutionFunction =>
    defineFunction({
      name,
      summary:
        'Return the version that a package would be installed at or upgraded to, or empty text if there is none.',
      example: 'nginx',
      rest: t.text,
      options,
      keywords: true,
      readOnly: true,
      async run(args, context) {
        const manager = packageManager(context, args);
        if (args.refresh && args.rest.length > 0) await refreshOrFail(context, manager);
        const newer = await newerVersions(manager, args.rest);
        return oneOrMany(
          args.rest,
          args.rest.map((each) => [each, newer.get(manager.normalize(each)) ?? '']),
        );
      },
    });
  return [
    latest('pkg.latest_version'),
    latest('pkg.available_version'),
    defineFunction({
      name: 'pkg.upgrade_available',
      summary: 'Say whether the repositories have a newer version of a package.',
      example: 'nginx',
      params: { name: t.text },
      options,
      async run(args, context) {
        const manager = packageManager(context, args);
        if (args.refresh) await refreshOrFail(context, manager);
        return (await newerVersions(manager, [args.name])).size > 0;
      },
    }),
    defineFunction({
      name: 'pkg.list_upgrades',
      summary: 'Return the versions that an upgrade would install.',
      params: { refresh, dist_upgrade: flag.default(true).about('apt only.') },
      options: repositoryParameters(),
      keywords: true,
      readOnly: true,
      async run(args, context) {
        const manager = packageManager(context, { ...args, dist_upgrade: args.dist_upgrade && !usesZypper(context) });
        if (args.refresh) await refreshOrFail(context, manager);
        return Object.fromEntries(await manager.upgrades());
      },
    }),
    defineFunction({
      name: 'pkg.list_repo_pkgs',
      summary: 'Return the versions that the repositories have of the named packages, or of all, newest first.',
      example: "'nginx*'",
      rest: t.text,
      options: repositoryParameters(),
      async run(args, context) {
        const available = await packageManager(context, args).available(args.rest);
        return Object.fromEntries([...available].map(([name, versions]) => [name, versions.toReversed()]));
      },
    }),
  ];
}

export function packageReaders(): ExecutionFunction[] {
  return [...installedReaders(), ...repositoryReaders()];
}
