import type { Plan } from '@muster/runtime';
import {
  defineCustomState as defineState,
  each,
  flag,
  moot,
  type State,
  type StateContext,
  unsupported,
} from '@muster/runtime';
import { type Applied, blocked, change, failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { preseed } from '../debconf.ts';
import type { PackageManager } from '../manager.ts';
import { installPackages, liftableHolds, newerVersions, transaction } from '../operations.ts';
import { debconf, packageList, resolve_capabilities, transactionParameters, upgradeParameters } from '../parameters.ts';
import { distrustIndex, requireFreshIndex } from './index-refresh.ts';

async function upgradePlan(
  context: StateContext,
  manager: PackageManager,
  versions: ReadonlyMap<string, string>,
  act: () => Promise<void>,
): Promise<Plan> {
  if (versions.size === 0) return unchanged('The packages are up to date');
  const before = await manager.installed();
  const summary = [...versions].map(([name, version]) => `${name} ${version}`).join(', ');
  const expected = [...versions].map(([name, version]) => [
    name,
    { old: before.get(name)?.join(',') ?? '', new: version },
  ]);
  return change(
    { comment: `Would install ${summary}`, changes: Object.fromEntries(expected) },
    async (): Promise<Applied> => {
      const { changes, failure } = await transaction(context, manager, act);
      const behind = [...versions.keys()].filter((name) => !Object.hasOwn(changes, name));
      if (failure === undefined && behind.length === 0) return { comment: `Installed ${summary}`, changes };
      distrustIndex(context);
      return { result: false, comment: failure ?? `Still not up to date: ${behind.join(', ')}`, changes };
    },
  );
}

function latestParameters() {
  return {
    name: t.text,
    pkgs: packageList.optional().about('Several packages. They replace name.'),
    refresh: flag.optional().about('Whether to refresh the index first, in a dry run too. By default once a run.'),
    ...transactionParameters(),
    debconf,
    ...each('downloadonly reinstall', unsupported(false)),
    sources: unsupported(null, 'Use pkg.installed for package files.'),
    ...each('version ignore_epoch', moot('The newest version is installed, in Salt too.')),
    watch_flags: moot('It is for Gentoo.'),
    resolve_capabilities,
  };
}

async function latest(wanted: InferFields<ReturnType<typeof latestParameters>>, context: StateContext): Promise<Plan> {
  const manager = packageManager(context, wanted);
  if (wanted.pkgs?.some(([, version]) => version !== undefined)) return failed('pkg.latest takes no versions');
  const names = (wanted.pkgs ?? [[wanted.name]]).map(([name]) => manager.normalize(name));
  if (names.length === 0) return unchanged('No packages are listed');
  await requireFreshIndex(context, manager, wanted);
  const installed = await manager.installed();
  const relevant = names.filter((name) => !wanted.only_upgrade || installed.has(name));
  const newer = await newerVersions(manager, relevant);
  const unknown = relevant.filter((name) => !installed.has(name) && !newer.has(name));
  if (unknown.length > 0) return blocked(`No repository has ${unknown.join(', ')}`);
  const targets = [...newer.keys()].map((name) => ({ name }));
  // A hold says that the newest version is not wanted, so no default lifts it.
  const policy = { update_holds: wanted.update_holds ?? wanted.force_yes };
  await liftableHolds(manager, targets, policy);
  return upgradePlan(context, manager, newer, async () => {
    await preseed(context, wanted.debconf, context.saltenv);
    await installPackages(manager, targets, policy);
  });
}

export function upgradeStates(): State[] {
  return [
    defineState({
      name: 'pkg.latest',
      summary: 'Make sure that packages are installed at the newest versions that the repositories offer.',
      params: latestParameters(),
      plan: latest,
      react: latest,
    }),
    defineState({
      name: 'pkg.uptodate',
      summary:
        'Make sure that all installed packages are upgraded. With dnf, any other argument is an option, such as security.',
      params: {
        name: t.text,
        pkgs: packageList.optional().about('Upgrades only these.'),
        refresh: flag.default(false).about('Refreshes the index first, in a dry run too.'),
        dist_upgrade: flag.default(false).about('apt only: may add and remove packages to upgrade others.'),
        ...upgradeParameters(),
        ...each('downloadonly download_only', unsupported(false, 'Call pkg.upgrade for that.')),
      },
      keywords: true,
      async plan(wanted, context) {
        const manager = packageManager(context, { ...wanted, upgradeOptions: wanted.keywords });
        await requireFreshIndex(context, manager, wanted);
        const only = wanted.pkgs?.map(([name]) => manager.normalize(name));
        const upgrades = new Map([...(await manager.upgrades())].filter(([name]) => !only || only.includes(name)));
        const plan = await upgradePlan(context, manager, upgrades, () =>
          manager.upgrade(only ? [...upgrades.keys()] : []),
        );
        const ignored = manager.kind === 'apt' ? [...wanted.keywords.keys()] : [];
        return {
          ...plan,
          warnings: ignored.map((key) => `apt has no use for the argument '${key}', which was ignored.`),
        };
      },
    }),
  ];
}
