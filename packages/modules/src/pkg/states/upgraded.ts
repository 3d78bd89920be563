import {
  defineState,
  each,
  flag,
  type MinionRuntime,
  moot,
  type Plan,
  type PlanContext,
  planChange,
  type State,
  unsupported,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { packageManager, usesZypper } from '../choose.ts';
import { preseed } from '../debconf.ts';
import type { PackageManager } from '../manager.ts';
import { installPackages, liftableHolds, newerVersions, realNames, transaction } from '../operations.ts';
import { debconf, packageList, resolve_capabilities, transactionParameters, upgradeParameters } from '../parameters.ts';
import { confirmVersions, distrustIndex, planOnFreshIndex } from './index-refresh.ts';

async function upgradePlan(
  context: PlanContext,
  manager: PackageManager,
  versions: ReadonlyMap<string, string>,
  act: (acting: MinionRuntime) => Promise<void>,
): Promise<Plan> {
  confirmVersions(context, versions);
  if (versions.size === 0) return unchanged('The packages are up to date');
  const before = await manager.installed();
  const summary = [...versions].map(([name, version]) => `${name} ${version}`).join(', ');
  const expected = [...versions].map(([name, version]) => [
    name,
    { old: before.get(name)?.join(',') ?? '', new: version },
  ]);
  return planChange(
    { would: `Would install ${summary}`, done: `Installed ${summary}` },
    {
      changes: Object.fromEntries(expected),
      // The manager may also bring in what the packages depend on.
      async apply(acting) {
        const { changes, failure } = await transaction(acting, manager, () => act(acting));
        const behind = [...versions.keys()].filter((name) => !Object.hasOwn(changes, name));
        if (failure === undefined && behind.length === 0) return { changes };
        distrustIndex(context);
        return { result: false, comment: failure ?? `Still not up to date: ${behind.join(', ')}`, changes };
      },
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

async function latest(wanted: InferFields<ReturnType<typeof latestParameters>>, context: PlanContext): Promise<Plan> {
  const manager = packageManager(context, wanted);
  if (wanted.pkgs?.some(([, version]) => version !== undefined)) return failed('pkg.latest takes no versions');
  const names = (wanted.pkgs ?? [[wanted.name]]).map(([name]) => manager.normalize(name));
  if (names.length === 0) return unchanged('No packages are listed');
  return planOnFreshIndex(context, manager, wanted, async () => {
    const installed = await manager.installed();
    const relevant = (await realNames(manager, names)).filter((name) => !wanted.only_upgrade || installed.has(name));
    const newer = await newerVersions(manager, relevant);
    const unknown = relevant.filter((name) => !installed.has(name) && !newer.has(name));
    if (unknown.length > 0) return blocked(`No repository has ${unknown.join(', ')}`);
    const targets = [...newer.keys()].map((name) => ({ name }));
    // A hold says that the newest version is not wanted, so no default lifts it.
    const policy = { update_holds: wanted.update_holds ?? wanted.force_yes };
    await liftableHolds(manager, targets, policy);
    return upgradePlan(context, manager, newer, async (acting) => {
      await preseed(acting, wanted.debconf, context.saltenv);
      await installPackages(acting, manager, targets, policy);
    });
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
        dist_upgrade: flag.default(false).about('apt and zypper: may add and remove packages to upgrade others.'),
        ...upgradeParameters(),
        ...each('downloadonly download_only', unsupported(false, 'Call pkg.upgrade for that.')),
      },
      keywords: true,
      async plan(wanted, context) {
        const manager = packageManager(context, { ...wanted, upgradeOptions: wanted.keywords });
        return planOnFreshIndex(context, manager, wanted, async () => {
          const only =
            wanted.pkgs &&
            (await realNames(
              manager,
              wanted.pkgs.map(([name]) => name),
            ));
          const upgrades = new Map([...(await manager.upgrades())].filter(([name]) => !only || only.includes(name)));
          const plan = await upgradePlan(context, manager, upgrades, (acting) =>
            manager.upgrade(acting, only ? [...upgrades.keys()] : []),
          );
          const ignored = manager.kind === 'apt' || usesZypper(context) ? [...wanted.keywords.keys()] : [];
          const program = usesZypper(context) ? 'zypper' : 'apt';
          return {
            ...plan,
            warnings: ignored.map((key) => `${program} has no use for the argument '${key}', which was ignored.`),
          };
        });
      },
    }),
  ];
}
