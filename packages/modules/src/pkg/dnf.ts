import { complaintOf, ExecutionError, proxyPolicy, type ToolResult, tryQuery, tryTool, when } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { globMatcher, isTruthy, str } from '@muster/values';
import { apartFromMinion, withNamedFiles, withRoutes } from './commands.ts';
import {
  type Inventory,
  inventoryOf,
  type PackageManager,
  type PackageOptions,
  type Refreshed,
  type Target,
} from './manager.ts';
import { ARCHITECTURE, packageName, Rpm } from './rpm.ts';
import { compareRpm } from './versions.ts';

const UPDATES_AVAILABLE = 100;

function wordFor({ name, version, file }: Target): string {
  if (file !== undefined || version === undefined) return file ?? packageName(name);
  const architecture = ARCHITECTURE.exec(name)?.[0] ?? '';
  return `${packageName(name).replace(ARCHITECTURE, '')}-${version}${architecture}`;
}

/** Reads `versionlock list` of yum, dnf 4 and dnf 5. An entry that excludes a version is no hold. */
export function parseLocks(listing: string): { name: string; version: string; entry: string }[] {
  const locks = listing.matchAll(/^(\d+:)?([^!\s]\S*)-([^-\s]+-[^-\s]+)\.\*$|^Package name: (\S+)\nevr = (\S+)/gm);
  return [...locks].map(([entry, epoch = '', name, release = '', modern = '', evr = '']) => {
    const version = (name ? epoch + release : evr).replace(/^0:/, '');
    if (name) return { name, version, entry };
    return { name: modern, version, entry: `${modern}-${evr.includes(':') ? '' : '0:'}${evr}.*` };
  });
}

/** dnf, and yum, whose commands it kept. */
export class Dnf extends Rpm implements PackageManager {
  constructor(
    runtime: Observer,
    options: PackageOptions,
    private readonly program: 'dnf' | 'yum',
  ) {
    super(runtime, options);
  }

  async holds(): Promise<ReadonlySet<string>> {
    return new Set((await this.#locks()).map(({ name }) => name));
  }

  async heldVersions(): Promise<Inventory> {
    const locks = await this.#locks();
    return inventoryOf(
      locks.map(({ name, version }) => [name, version]),
      compareRpm,
    );
  }

  async holdEntries(): Promise<string[]> {
    return (await this.#locks()).map(({ entry }) => entry);
  }

  async #locks(): Promise<ReturnType<typeof parseLocks>> {
    const { stdout, stderr, retcode } = await this.#ask(['-q', 'versionlock', 'list']);
    // Without the plugin nothing can be held.
    if (retcode !== 0 && /No such command|Unknown argument/.test(stdout + stderr)) return [];
    if (retcode !== 0) throw new ExecutionError(`${this.program} cannot list its holds: ${stderr.trim()}`);
    return parseLocks(stdout);
  }

  async candidates(names: readonly string[]): Promise<ReadonlyMap<string, string>> {
    const listed = inventoryOf(await this.#list('available', names), compareRpm);
    return new Map([...listed].map(([name, versions]) => [name, versions.at(-1) ?? '']));
  }

  async available(names: readonly string[]): Promise<Inventory> {
    return inventoryOf(await this.#list('available', names, '--showduplicates'), compareRpm);
  }

  async upgrades(): Promise<ReadonlyMap<string, string>> {
    // Unlike `list`, this leaves out held packages.
    const result = await this.#ask(['-q', 'check-update', ...this.#upgradeOptions()]);
    if (result.retcode !== 0 && result.retcode !== UPDATES_AVAILABLE) throw this.#failure(result);
    return new Map(this.#rows(result.stdout.replace(/^Obsoleting packages.*/ims, '')));
  }

  async unneeded(): Promise<string[]> {
    return (await this.#list('autoremove', [])).map(([name]) => name).sort();
  }

  async refresh(acting: MinionRuntime): Promise<Refreshed> {
    await this.#run(acting, this.#command(['clean', 'expire-cache']));
    // A repository that may be skipped would otherwise fail without a trace.
    const result = await tryTool(
      acting,
      this.#command(['--setopt=*.skip_if_unavailable=0', 'check-update']),
      this.toolOptions(),
    );
    if (result.retcode === 0 || result.retcode === UPDATES_AVAILABLE) {
      return { summary: result.retcode === UPDATES_AVAILABLE || null, problem: undefined };
    }
    return { summary: false, problem: this.#complaint(result) };
  }

  async install(acting: MinionRuntime, targets: readonly Target[], reinstall: boolean): Promise<void> {
    const installed = await this.installed();
    const commandFor = ({ name, version, file }: Target): string => {
      const versions = installed.get(name) ?? [];
      const newest = versions.at(-1);
      if (newest === undefined) return 'install';
      if (version === undefined) return reinstall ? 'reinstall' : file ? 'install' : 'upgrade';
      if (versions.includes(version)) return reinstall ? 'reinstall' : 'install';
      // dnf installs any version that it is given, beside the others if the package is a kernel.
      return this.program === 'yum' && compareRpm(version, newest) < 0 ? 'downgrade' : 'install';
    };
    const weak = when(this.options.install_recommends === false, '--setopt=install_weak_deps=0');
    await withNamedFiles(acting.host, targets, '.rpm', async (named) => {
      for (const command of new Set(named.map(commandFor))) {
        await this.#transact(acting, [
          ...weak,
          command,
          ...named.filter((each) => commandFor(each) === command).map(wordFor),
        ]);
      }
    });
  }

  remove(acting: MinionRuntime, targets: readonly Target[]): Promise<void> {
    return this.#transact(acting, ['remove', ...targets.map(wordFor)]);
  }

  upgrade(acting: MinionRuntime, names: readonly string[]): Promise<void> {
    return this.#transact(acting, ['upgrade', ...this.#upgradeOptions(), ...names.map(packageName)]);
  }

  async setHold(acting: MinionRuntime, names: readonly string[], held: boolean): Promise<void> {
    if (held) await this.#requireKnown(names);
    // yum matches a pattern against the whole entry, which starts with the epoch.
    const entry = (name: string): string => (held || this.program === 'dnf' ? name : `*:${name}-[0-9]*`);
    await this.#run(
      acting,
      this.#command(['versionlock', held ? 'add' : 'delete', ...names.map(packageName).map(entry)]),
    );
    const holds = [...(await this.holds())];
    const unmet = names.filter((name) => holds.some(globMatcher(name.replace(ARCHITECTURE, ''))) !== held);
    if (unmet.length > 0)
      throw new ExecutionError(`${this.program} did not ${held ? 'hold' : 'release'} ${unmet.join(', ')}`);
  }

  /** versionlock passes over a name that it does not know, and succeeds. */
  async #requireKnown(names: readonly string[]): Promise<void> {
    const lackedBy = (known: Inventory) => (name: string) => ![...known.keys()].some(globMatcher(name));
    const absent = names.filter(lackedBy(await this.installed()));
    const unknown = absent.length > 0 ? absent.filter(lackedBy(await this.available(absent))) : [];
    if (unknown.length > 0) throw new ExecutionError(`there is no package ${unknown.join(', ')}`);
  }

  #upgradeOptions(): string[] {
    return [...(this.options.upgradeOptions ?? [])].flatMap(([key, value]) => {
      if (str(key).startsWith('__') || !isTruthy(value)) return [];
      return value === true ? `--${key}` : `--${key}=${[value].flat().map((item) => str(item))}`;
    });
  }

  /** dnf 5 has only the setting, and wants * where dnf 4 wants all. */
  #excludeOptions(): string[] {
    const { disableexcludes: ids } = this.options;
    if (!ids) return [];
    return [
      this.program === 'yum'
        ? `--disableexcludes=${ids}`
        : `--setopt=disable_excludes=${ids.replace(/(?<=^|,)all(?=,|$)/, 'all,*')}`,
    ];
  }

  async #list(scope: string, names: readonly string[], ...options: string[]): Promise<[string, string][]> {
    const word = this.program === 'yum' ? scope : `--${scope}`;
    const result = await this.#ask(['-q', 'list', word, ...options, ...names.map(packageName)]);
    if (result.retcode !== 0 && !/No matching packages/i.test(result.stderr + result.stdout))
      throw this.#failure(result);
    return this.#rows(result.stdout);
  }

  /** A long name pushes the rest of its row onto the next line. */
  #rows(table: string): [string, string][] {
    return this.pairs(table.matchAll(/^(\S+\.(?!src\s)\w+)\s+(\S+-\S+)\s+\S+ *$/gm));
  }

  async #transact(acting: MinionRuntime, args: readonly string[]): Promise<void> {
    const { skip_verify, downloadonly } = this.options;
    const words = [...when(skip_verify, '--nogpgcheck'), ...args, ...when(downloadonly, '--downloadonly')];
    await this.#run(acting, apartFromMinion(acting.host, this.#command(words)));
  }

  #command(args: readonly string[]): string[] {
    const { proxy, fromrepo, disablerepo = [], enablerepo = [], setopt = [] } = this.options;
    const options = [
      ...(fromrepo ? ['*'] : disablerepo).map((id) => `--disablerepo=${id}`),
      ...(fromrepo ? [fromrepo] : enablerepo).map((id) => `--enablerepo=${id}`),
      ...this.#excludeOptions(),
      // dnf prefers its own setting to the environment, which is where a password can go unseen.
      ...when(proxyPolicy(this.runtime, proxy) !== undefined, '--setopt=proxy='),
      ...setopt.map((setting) => `--setopt=${setting}`),
    ];
    return [this.program, '-y', ...options, ...args];
  }

  /** Any command of dnf's may renew its cache of metadata, once that has expired. */
  #ask(args: readonly string[]): Promise<ToolResult> {
    return tryQuery(this.runtime, this.#command(args), this.toolOptions());
  }

  async #run(acting: MinionRuntime, command: readonly string[]): Promise<void> {
    const result = await tryTool(acting, command, this.toolOptions());
    if (result.retcode !== 0) throw this.#failure(result);
  }

  #failure(result: ToolResult): ExecutionError {
    return new ExecutionError(`${this.program} failed: ${this.#complaint(result)}`);
  }

  #complaint(result: ToolResult): string {
    // dnf may list all of a repository's settings, its passwords too.
    const stderr = result.stderr.replace(/^(Problem repository: .*\n)(\w+:.*\n?)+/gm, '$1');
    return withRoutes(this.runtime, complaintOf({ ...result, stderr }), this.options.proxy);
  }
}
