import {
  defineState,
  each,
  flag,
  type MinionRuntime,
  moot,
  type Plan,
  type PlanContext,
  planChange,
  routine,
  type State,
  type Step,
  unsupported,
} from '@muster/runtime';
import { blocked, failed, type StepResult, unchanged } from '@muster/states';
import { type InferFields, isDict, isList, isTruthy, messageOf, str, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { preseed } from '../debconf.ts';
import type { Inventory, PackageManager, Target, VersionChanges } from '../manager.ts';
import {
  fileTarget,
  holdChange,
  installPackages,
  isPattern,
  liftableHolds,
  newerVersions,
  realName,
  resolveVersions,
  transaction,
} from '../operations.ts';
import { debconf, type PackageEntry, packageList, resolve_capabilities, transactionParameters } from '../parameters.ts';
import { versionMatcher } from '../versions.ts';
import { confirmVersions, distrustIndex, planOnFreshIndex, refreshIndex } from './index-refresh.ts';

const verification = t.custom('True, False or a list of options', (value) => {
  const ignored = (isList(value) ? value : []).flatMap(
    (option) => (isDict(option) && option.get('ignore_types')) || [],
  );
  return { isWanted: isTruthy(value), withConfig: !ignored.map((type) => str(type)).includes('config') };
});

function installedParameters() {
  return {
    name: t.text,
    version: t.text.optional().about('A version, a pattern such as 1.2*, bounds such as >=1.2,<2, or latest.'),
    pkgs: packageList.optional().about('Several packages, each a name or name: version. They replace name.'),
    sources: packageList.optional().about('Package files, each as name: location. They replace name.'),
    refresh: flag.optional().about('Whether to refresh the index before installing. By default once a run.'),
    allow_updates: flag.default(false).about('Accepts an installed version that is newer than the given one.'),
    ignore_epoch: flag.optional().about('By default the epoch counts only if the given version has one.'),
    hold: flag.optional().about('Holds the packages at their versions, or releases them.'),
    reinstall: flag.default(false).about('Installs them again on every run.'),
    pkg_verify: verification.optional().about('Installs a package again if its files have been altered.'),
    debconf,
    ...transactionParameters(),
    verify_ssl: flag.defaultIfEmpty(true).about('Checks the certificate of a server in sources.'),
    ...each('downloadonly', unsupported(false, 'Call pkg.install for that.')),
    skip_suggestions: moot('No names are suggested.'),
    resolve_capabilities,
  };
}

type Wanted = InferFields<ReturnType<typeof installedParameters>>;

function shown({ name, version }: Target): string {
  return version === undefined ? name : `${name} ${version}`;
}

class Installation {
  readonly #manager: PackageManager;
  /** What the installation changed. Salt reports a package's hold in the same entry. */
  #versions: VersionChanges = {};

  constructor(
    private readonly wanted: Wanted,
    private readonly context: PlanContext,
  ) {
    this.#manager = packageManager(context, wanted);
  }

  async plan(): Promise<Plan> {
    const { name, version, pkgs, sources } = this.wanted;
    if (pkgs && sources) return failed('Give either pkgs or sources, not both');
    const targets = sources ? await this.#files(sources) : await this.#named(pkgs ?? [[name, version || undefined]]);
    if (typeof targets === 'string') return blocked(targets);
    if (targets.length === 0) return unchanged('No packages are listed');
    const moving = sources ? [] : targets.filter(({ version }) => version === 'latest').map(({ name }) => name);
    if (moving.length === 0) return this.#planFor(targets);
    return planOnFreshIndex(this.context, this.#manager, this.wanted, async () => {
      const newer = await newerVersions(this.#manager, moving);
      confirmVersions(this.context, newer);
      return this.#planFor(
        targets.map((target) =>
          target.version === 'latest' ? { ...target, version: newer.get(target.name) } : target,
        ),
      );
    });
  }

  async #planFor(targets: readonly Target[]): Promise<Plan> {
    const { hold } = this.wanted;
    const installed = await this.#manager.installed();
    const lacking = targets.filter((target) => !this.#isMet(target, installed));
    const renewed = await this.#toReinstall(targets.filter((target) => !lacking.includes(target)));
    await liftableHolds(this.#manager, [...lacking, ...renewed], this.wanted);
    const holds = hold === undefined ? undefined : await this.#manager.holds();
    const toggled = targets.map(({ name }) => name).filter((each) => holds && holds.has(each) !== hold);
    const summary = [
      ...lacking.map((target) => `install ${shown(target)}`),
      ...renewed.map((target) => `reinstall ${target.name}`),
      ...toggled.map((each) => `${hold ? 'hold' : 'release'} ${each}`),
    ].join(', ');
    if (summary === '') return unchanged(`Already installed: ${targets.map(shown).join(', ')}`);

    // Salt's preview names no versions.
    const expected: VersionChanges = Object.fromEntries(
      [...lacking, ...renewed].map(({ name }) => [name, { new: 'installed', old: '' }]),
    );
    const steps: Step[] = [];
    if (lacking.length + renewed.length > 0)
      steps.push({ changes: expected, apply: (acting) => this.#install(acting, lacking, renewed) });
    if (toggled.length > 0) {
      const selection = holdChange(this.#manager, hold === true);
      const changes = Object.fromEntries(toggled.map((name) => [name, expected[name] ?? selection]));
      steps.push({ changes, apply: (acting) => this.#toggleHolds(acting, toggled) });
    }
    return routine(
      planChange({ would: `Would ${summary}`, done: `Done: ${summary}` }, ...steps),
      this.wanted.reinstall && lacking.length + toggled.length === 0,
    );
  }

  /** Gives the reason if a file is missing. */
  async #files(sources: readonly PackageEntry[]): Promise<Target[] | string> {
    const { context, wanted } = this;
    const targets: Target[] = [];
    for (const entry of sources) {
      const target = await fileTarget(context, this.#manager, entry, {
        saltenv: context.saltenv,
        proxy: wanted.proxy,
        verifySsl: wanted.verify_ssl,
      });
      if (!target) return `The source of ${entry[0]} does not exist`;
      targets.push(target);
    }
    return targets;
  }

  async #named(entries: readonly PackageEntry[]): Promise<Target[]> {
    const manager = this.#manager;
    const targets: Target[] = [];
    for (const [name, version] of entries) {
      const matches = isPattern(name) ? [...(await manager.available([name])).keys()] : [];
      for (const each of matches.length > 0 ? matches : [await realName(manager, name)])
        targets.push({ name: each, version });
    }
    return targets;
  }

  #isMet({ name, version }: Target, installed: Inventory): boolean {
    const { ignore_epoch: ignoreEpoch, allow_updates: allowUpdates } = this.wanted;
    const matches = version && versionMatcher(version, this.#manager.compare, { ignoreEpoch, allowUpdates });
    const versions = installed.get(name) ?? [];
    return matches ? versions.some(matches) : versions.length > 0;
  }

  async #toReinstall(met: readonly Target[]): Promise<Target[]> {
    const { reinstall, pkg_verify } = this.wanted;
    const installed = await this.#manager.installed();
    const renewed: Target[] = [];
    for (const target of met) {
      const altered = !reinstall && pkg_verify?.isWanted ? await this.#manager.alteredFiles(target.name) : [];
      if (reinstall || altered.some(({ isConfig }) => !isConfig || pkg_verify?.withConfig)) {
        renewed.push(target.file ? target : { ...target, version: installed.get(target.name)?.at(-1) });
      }
    }
    return renewed;
  }

  async #install(acting: MinionRuntime, lacking: readonly Target[], renewed: readonly Target[]): Promise<StepResult> {
    const { context, wanted } = this;
    const manager = this.#manager;
    const problem = await refreshIndex(acting, context, manager, wanted);
    await preseed(acting, wanted.debconf, context.saltenv);
    const { changes, failure } = await transaction(acting, manager, async () => {
      const resolve = (open: readonly Target[]): Promise<Target[]> =>
        resolveVersions(manager, open, wanted.ignore_epoch);
      if (lacking.length > 0) await installPackages(acting, manager, lacking, { ...wanted, reinstall: false }, resolve);
      if (renewed.length > 0) await installPackages(acting, manager, renewed, { ...wanted, reinstall: true });
    });
    const installed = await manager.installed();
    const unmet: string[] = [];
    for (const target of lacking) {
      // Which package provides a capability may be known only now.
      if (!this.#isMet({ ...target, name: await realName(manager, target.name) }, installed)) unmet.push(shown(target));
    }
    const warnings = problem === undefined ? [] : [`The package index could not be refreshed in full: ${problem}`];
    if (failure !== undefined || unmet.length > 0) {
      distrustIndex(context);
      const reason =
        failure ?? `Still not installed: ${unmet.join(', ')}. A virtual package needs the name of a real one.`;
      return { result: false, comment: [reason, ...warnings].join('\n'), changes };
    }
    for (const { name, version = '' } of renewed) changes[name] ??= { old: version, new: version };
    this.#versions = changes;
    return { changes, warnings };
  }

  async #toggleHolds(acting: MinionRuntime, names: readonly string[]): Promise<StepResult> {
    const held = this.wanted.hold === true;
    const failure = await this.#manager.setHold(acting, names, held).then(() => undefined, messageOf);
    if (failure !== undefined) return { result: false, comment: failure };
    const selection = holdChange(this.#manager, held);
    const both = (name: string, side: 'old' | 'new'): string =>
      [this.#versions[name]?.[side], selection[side]].filter(Boolean).join('\n');
    return {
      changes: Object.fromEntries(names.map((name) => [name, { old: both(name, 'old'), new: both(name, 'new') }])),
    };
  }
}

export function installedState(): State {
  const plan = (wanted: Wanted, context: PlanContext): Promise<Plan> => new Installation(wanted, context).plan();
  return defineState({
    name: 'pkg.installed',
    summary: 'Make sure that packages are installed, at the given versions if there are any.',
    params: installedParameters(),
    plan,
    react: plan,
  });
}
