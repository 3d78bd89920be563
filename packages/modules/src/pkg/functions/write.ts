import { ExecutionError, forgetObservations } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  trueOrReason,
  unsupported,
} from '@muster/runtime';
import { t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { preseed } from '../debconf.ts';
import type { PackageManager, Target } from '../manager.ts';
import {
  fileTarget,
  holdChange,
  installPackages,
  realName,
  refreshOrFail,
  removalChanges,
  removalTargets,
  resolveVersions,
  type Transaction,
  transaction,
} from '../operations.ts';
import {
  debconf,
  handedOn,
  normalize,
  type PackageEntry,
  packageList,
  repositoryParameters,
  resolve_capabilities,
  transactionParameters,
  upgradeParameters,
} from '../parameters.ts';

const name = t.text.optional().about('A package, or several with commas between.');
const pkgs = packageList.optional();

interface Selection {
  readonly name: string | undefined;
  readonly pkgs: PackageEntry[] | undefined;
  readonly version?: string | undefined;
}

function entriesOf({ name, pkgs, version }: Selection): PackageEntry[] {
  return pkgs ?? name?.split(',').map((each) => [each, version || undefined]) ?? [];
}

async function completed(
  context: FunctionContext,
  manager: PackageManager,
  act: () => Promise<void>,
): Promise<Transaction> {
  const done = await transaction(context, manager, act);
  if (done.failure === undefined) return done;
  const changed = Object.keys(done.changes);
  throw new ExecutionError(done.failure + (changed.length > 0 ? `\nChanged nonetheless: ${changed.join(', ')}` : ''));
}

function remover(verb: 'remove' | 'purge', summary: string): ExecutionFunction {
  return defineFunction({
    name: `pkg.${verb}`,
    summary,
    example: 'nginx',
    params: { name, pkgs },
    options: { version: t.text.optional(), ...handedOn, ...repositoryParameters(), normalize },
    keywords: true,
    async run(args, context) {
      const manager = packageManager(context, args);
      const purge = verb === 'purge';
      const targets = await removalTargets(manager, entriesOf(args), purge);
      if (targets.length === 0) return {};
      return removalChanges(
        manager,
        await completed(context, manager, () => manager.remove(context, targets, purge)),
        purge,
      );
    },
  });
}

function holder(verb: 'hold' | 'unhold', summary: string): ExecutionFunction {
  const held = verb === 'hold';
  return defineFunction({
    name: `pkg.${verb}`,
    summary,
    example: 'nginx',
    params: { name, pkgs, sources: pkgs },
    options: { root: unsupported() },
    keywords: true,
    async run(args, context) {
      const manager = packageManager(context);
      const names = (args.sources ?? entriesOf(args)).map(([each]) => manager.normalize(each));
      if (names.length === 0) throw new ExecutionError('give name, pkgs or sources');
      const holds = await manager.holds();
      const pending = names.filter((each) => holds.has(each) !== held);
      const outcome =
        pending.length === 0 || (await trueOrReason(context, () => manager.setHold(context, pending, held)));
      forgetObservations(context);
      const now = await manager.holds();
      const report = (each: string) => {
        const result = outcome === true || now.has(each) === held;
        const changes = result && pending.includes(each) ? holdChange(manager, held) : {};
        return { name: each, changes, result, comment: result ? `${each} is ${held ? 'held' : 'not held'}.` : outcome };
      };
      return Object.fromEntries(names.map((each) => [each, report(each)]));
    },
  });
}

export function packageWriters(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'pkg.refresh_db',
      summary: 'Refresh the index of packages. It fails if a repository cannot be read.',
      options: {
        ...handedOn,
        ...repositoryParameters(),
        force: flag.optional().about('zypper only: downloads an index that seems current too.'),
        failhard: moot('A repository that cannot be read is always a failure.'),
      },
      keywords: true,
      async run(args, context) {
        const { summary, problem } = await packageManager(context, args).refresh(context);
        if (problem !== undefined) throw new ExecutionError(`the package index could not be refreshed: ${problem}`);
        return summary;
      },
    }),
    defineFunction({
      name: 'pkg.install',
      summary: 'Install or upgrade packages, and return the versions that changed.',
      example: 'nginx refresh=True',
      params: { name, refresh: flag.default(false) },
      options: {
        pkgs,
        sources: pkgs.about('Package files, each as name: location.'),
        version: t.text.optional(),
        reinstall: flag.default(false),
        downloadonly: flag.default(false),
        ignore_epoch: flag.optional(),
        saltenv: t.text.optional(),
        debconf,
        resolve_capabilities,
        ...transactionParameters(),
      },
      keywords: true,
      async run(args, context) {
        const manager = packageManager(context, args);
        const targets: Target[] = [];
        for (const entry of args.sources ?? entriesOf(args)) {
          const [each, version] = entry;
          const target = args.sources
            ? await fileTarget(context, manager, entry, args)
            : { name: await realName(manager, each), version: version === 'latest' ? undefined : version };
          if (!target) throw new ExecutionError(`the source of ${each} does not exist`);
          targets.push(target);
        }
        if (targets.length === 0) return {};
        if (args.refresh) await refreshOrFail(context, manager);
        await preseed(context, args.debconf, args.saltenv);
        const install = (): Promise<void> =>
          installPackages(context, manager, targets, args, (open) => resolveVersions(manager, open, args.ignore_epoch));
        return (await completed(context, manager, install)).changes;
      },
    }),
    remover('remove', 'Remove packages, and return the versions that changed.'),
    remover('purge', 'Remove packages with their configuration files.'),
    defineFunction({
      name: 'pkg.upgrade',
      summary:
        'Upgrade all packages, or the named ones, and return the versions that changed. With dnf, any other argument is an option, such as security.',
      params: { refresh: flag.default(true), dist_upgrade: flag.default(false) },
      options: {
        name,
        pkgs,
        downloadonly: flag.default(false),
        download_only: flag.default(false).about('Another name for downloadonly.'),
        saltenv: moot('No file is fetched.'),
        ...upgradeParameters(),
      },
      keywords: true,
      async run(args, context) {
        const manager = packageManager(context, {
          ...args,
          upgradeOptions: args.keywords,
          downloadonly: args.downloadonly || args.download_only,
        });
        if (args.refresh) await refreshOrFail(context, manager);
        const names = entriesOf(args).map(([each]) => each);
        return (await completed(context, manager, () => manager.upgrade(context, names))).changes;
      },
    }),
    defineFunction({
      name: 'pkg.autoremove',
      summary: 'Remove the packages that were installed for others and are no longer needed.',
      params: { list_only: flag.default(false), purge: flag.default(false) },
      async run({ list_only, purge }, context) {
        const manager = packageManager(context);
        const names = await manager.unneeded();
        if (list_only) return names;
        if (names.length === 0) return {};
        const targets = names.map((each) => ({ name: each }));
        return (await completed(context, manager, () => manager.remove(context, targets, purge))).changes;
      },
    }),
    holder('hold', 'Keep packages at their versions.'),
    holder('unhold', 'Let held packages be upgraded again.'),
  ];
}
