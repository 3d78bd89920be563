import {
  ExecutionError,
  NotSupportedError,
  operand,
  type ToolOptions,
  type ToolResult,
  tryQuery,
  tryTool,
  when,
} from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { globMatcher } from '@muster/values';
import { apartFromMinion, withNamedFiles, withRoutes } from './commands.ts';
import { LOCK_WAIT_SECONDS } from './locks.ts';
import { type Inventory, inventoryOf, type PackageManager, type Refreshed, type Target } from './manager.ts';
import { ARCHITECTURE, packageName, Rpm } from './rpm.ts';
import { compareRpm } from './versions.ts';
import { readHolds } from './zypper-locks.ts';

/** From 100 to 103 zypper has succeeded, and says that patches, a reboot or its own restart are due. */
const SUCCESSES = [0, 100, 101, 102, 103];
const NO_REPOSITORIES = 6;
const NOT_FOUND = 104;
const REPOSITORY_SKIPPED = 106;
const SCRIPT_FAILED = 107;
const SHOWN_CHARACTERS = 4000;

type Element = Readonly<Record<string, string | undefined>>;

/** The attributes of each such element. The names and versions of packages have nothing that XML escapes. */
function elementsOf(xml: string, tag: string): Element[] {
  return [...xml.matchAll(new RegExp(`<${tag} ([^>]*)>`, 'g'))].map(([, attributes = '']) =>
    Object.fromEntries([...attributes.matchAll(/([\w-]+)="([^"]*)"/g)].map(([, key, value]) => [key, value])),
  );
}

/** A pattern is a package that provides this capability. */
function capabilityOf(name: string): string {
  return name.replace(/^pattern:/, 'pattern()=');
}

function wordFor({ name, version, file }: Target): string {
  // zypper reads these signs as orders to remove or install.
  if (/^[!~+]/.test(name)) throw new ExecutionError(`${JSON.stringify(name)} is not a valid package name`);
  return file ?? packageName(capabilityOf(name)) + (version === undefined ? '' : `=${version}`);
}

export class Zypper extends Rpm implements PackageManager {
  async provider(given: string): Promise<string> {
    if (/^(patch|product|srcpackage):/.test(given)) throw new NotSupportedError(`${given}, which is not a package`);
    const name = given.replace(/^package:/, '');
    if (!name.startsWith('pattern:') && !this.options.resolve_capabilities) return name;
    const installed = await this.installed();
    if (installed.has(this.normalize(name))) return name;
    const rows = await this.#search(['--provides', '--match-exact'], [capabilityOf(name)]);
    const names = (found: Element[]): string[] => [...new Set(this.#versions(found).map(([each]) => each))];
    const offered = names(rows);
    if (offered.includes(name)) return name;
    // Among several that are not installed, zypper chooses.
    return (
      names(rows.filter(({ status }) => status === 'installed'))[0] ??
      (offered.length === 1 ? (offered[0] ?? name) : name)
    );
  }

  async holds(): Promise<ReadonlySet<string>> {
    const installed = [...(await this.installed()).keys()];
    return new Set(readHolds(this.runtime).flatMap(({ name }) => [name, ...installed.filter(globMatcher(name))]));
  }

  async heldVersions(): Promise<Inventory> {
    const installed = await this.installed();
    const held = readHolds(this.runtime).flatMap(({ name, version }) =>
      (version ? [version] : (installed.get(name) ?? [])).map((each) => [name, each] as const),
    );
    return inventoryOf(held, compareRpm);
  }

  async holdEntries(): Promise<string[]> {
    const installed = await this.installed();
    return [...(await this.holds())].flatMap((name) =>
      (installed.get(name) ?? []).map((version) => `${name}-${version.includes(':') ? '' : '0:'}${version}.*`),
    );
  }

  async candidates(names: readonly string[]): Promise<ReadonlyMap<string, string>> {
    const [installed, holds] = [await this.installed(), await this.holds()];
    // Only list-updates knows whether a vendor may change. It leaves out held packages, and fromrepo overrules it.
    const isUpdated = (name: string): boolean => installed.has(name) && !holds.has(name) && !this.options.fromrepo;
    const wanted = names.map((name) => this.normalize(name));
    const others = wanted.filter((name) => !isUpdated(name));
    const updates = others.length < wanted.length ? await this.#updates() : [];
    // A search lists the best first: by the priority of the repository, and then by version.
    const offered = others.length > 0 ? (await this.#offered(others)).toReversed() : [];
    return new Map([...offered, ...updates.filter(([name]) => wanted.includes(name) && isUpdated(name))]);
  }

  async available(names: readonly string[]): Promise<Inventory> {
    return inventoryOf(await this.#offered(names), compareRpm);
  }

  async upgrades(): Promise<ReadonlyMap<string, string>> {
    if (!this.options.dist_upgrade) return new Map(await this.#updates());
    const summary = await this.#ask(['--xmlout', ...this.#upgradeCommand(), '--dry-run'], this.#tolerated());
    const moves = summary.match(/<to-(upgrade|downgrade|install)[\w-]*>.*?<\/to-/gs) ?? [];
    return new Map(this.#versions(elementsOf(moves.join(''), 'solvable')));
  }

  async unneeded(): Promise<string[]> {
    // This command has no XML form.
    const table = await this.#ask(['--quiet', 'packages', '--unneeded']);
    return [...new Set([...table.matchAll(/^i.*\| (\S+) +\| \S+ +\| \S+ *$/gm)].map(([, name = '']) => name))].sort();
  }

  async refresh(acting: MinionRuntime): Promise<Refreshed> {
    const { gpgautoimport, force, skip_verify, repos = this.#repositories() } = this.options;
    const trust = [...when(gpgautoimport, '--gpg-auto-import-keys'), ...when(skip_verify, '--no-gpg-checks')];
    const words = [
      ...trust,
      'refresh',
      ...when(force, '--force'),
      '--',
      ...repos.map((each) => operand(each, 'repository')),
    ];
    const result = await tryTool(acting, ['zypper', '--non-interactive', ...words], this.toolOptions());
    const rows = result.stdout.matchAll(/^Repository '(.*)' is up to date|^Building repository '(.*)' cache/gm);
    return {
      summary: Object.fromEntries([...rows].map(([, current, built]) => [built ?? current, built !== undefined])),
      problem: [...SUCCESSES, NO_REPOSITORIES].includes(result.retcode) ? undefined : this.#complaint(result),
    };
  }

  async install(acting: MinionRuntime, targets: readonly Target[], reinstall: boolean): Promise<void> {
    const byCapability = this.options.resolve_capabilities || targets.some(({ name }) => name.startsWith('pattern:'));
    const words = [
      'install',
      ...this.#installOptions(),
      ...when(!byCapability, '--name'),
      ...when(reinstall, '--force'),
      ...when(
        targets.some(({ version }) => version !== undefined),
        '--oldpackage',
      ),
      ...this.#repositories('--from'),
    ];
    // A repository that was skipped is no failure here, since zypper has found all that was asked for.
    await withNamedFiles(acting.host, targets, '.rpm', (named) =>
      this.#transact(acting, [...words, '--', ...named.map(wordFor)], [REPOSITORY_SKIPPED]),
    );
  }

  remove(acting: MinionRuntime, targets: readonly Target[]): Promise<void> {
    return this.#transact(acting, ['remove', '--name', '--', ...targets.map(wordFor)], [REPOSITORY_SKIPPED]);
  }

  upgrade(acting: MinionRuntime, names: readonly string[]): Promise<void> {
    if (this.options.dist_upgrade && names.length > 0)
      throw new ExecutionError("zypper's dist_upgrade is for all packages, and takes no names");
    const named = when(names.length > 0, '--', ...names.map((name) => wordFor({ name })));
    return this.#transact(acting, [...this.#upgradeCommand(), ...named], this.#tolerated());
  }

  async setHold(acting: MinionRuntime, names: readonly string[], held: boolean): Promise<void> {
    const odd = names.find((name) => /[:<>=]/.test(name));
    if (odd) throw new ExecutionError(`${odd} is not the name of a package, and cannot be held`);
    const locks = readHolds(this.runtime).filter(({ name }) => names.includes(name));
    // A lock with a version goes only by that version.
    const words = (held ? names.map((name) => ({ name })) : locks).map(wordFor);
    if (words.length > 0) {
      const command = ['zypper', '--non-interactive', held ? 'addlock' : 'removelock', '--', ...words];
      this.#outputOf(await tryTool(acting, command, this.toolOptions()));
    }
    const holds = await this.holds();
    const unmet = names.filter((name) => holds.has(name) !== held).join(', ');
    if (unmet) throw new ExecutionError(held ? `zypper did not lock ${unmet}` : `another lock still covers ${unmet}`);
  }

  protected override toolOptions(): ToolOptions {
    const options = super.toolOptions();
    return { ...options, env: { ZYPP_LOCK_TIMEOUT: String(LOCK_WAIT_SECONDS), ...options.env } };
  }

  #repositories(...option: string[]): string[] {
    const names = this.options.fromrepo ? this.options.fromrepo.split(',') : [];
    return names.flatMap((name) => [...option, operand(name, 'repository')]);
  }

  #installOptions(): string[] {
    const { no_recommends, install_recommends, downloadonly } = this.options;
    return [
      '--auto-agree-with-licenses',
      ...when(no_recommends || install_recommends === false, '--no-recommends'),
      ...when(downloadonly, '--download-only'),
    ];
  }

  #upgradeCommand(): string[] {
    const { dist_upgrade, novendorchange } = this.options;
    if (!dist_upgrade) return ['update', ...this.#installOptions(), ...this.#repositories('--repo')];
    const vendor = when(novendorchange, '--no-allow-vendor-change');
    return ['dist-upgrade', ...this.#installOptions(), ...vendor, ...this.#repositories('--from')];
  }

  /** Without one of its repositories, nobody can say that a machine is up to date. */
  #tolerated(): number[] {
    return this.options.ignore_repo_failure ? [REPOSITORY_SKIPPED] : [];
  }

  #versions(elements: readonly Element[]): [string, string][] {
    return elements
      .filter(({ kind, type }) => (kind ?? type) === 'package')
      .map(({ name, arch, edition = '' }) => [this.bare(`${name}.${arch}`), edition.replace(/^0:/, '')]);
  }

  async #updates(): Promise<[string, string][]> {
    const listing = await this.#ask(['--xmlout', 'list-updates', ...this.#repositories('--repo')], this.#tolerated());
    return this.#versions(elementsOf(listing, 'update'));
  }

  async #search(options: readonly string[], words: readonly string[]): Promise<Element[]> {
    const search = ['--xmlout', 'search', '--details', '--case-sensitive', '--type', 'package', ...options];
    const listing = await this.#ask([...search, '--', ...words.map(packageName)], [NOT_FOUND, REPOSITORY_SKIPPED]);
    return elementsOf(listing, 'solvable');
  }

  async #offered(names: readonly string[]): Promise<[string, string][]> {
    // With --match-exact zypper would take a glob literally, and without it finds every name that contains the word.
    const rows = await this.#search(
      this.#repositories('--repo'),
      names.map((name) => name.replace(ARCHITECTURE, '')),
    );
    const matchers = names.map((name) => globMatcher(this.bare(name)));
    return this.#versions(rows.filter(({ repository }) => repository !== '(System Packages)')).filter(
      ([name]) => names.length === 0 || matchers.some((matches) => matches(name)),
    );
  }

  /** Even with --no-refresh, zypper fetches an index that it has never had. */
  async #ask(words: readonly string[], tolerated: readonly number[] = []): Promise<string> {
    const command = ['zypper', '--non-interactive', '--no-refresh', ...words];
    return this.#outputOf(await tryQuery(this.runtime, command, this.toolOptions()), tolerated);
  }

  async #transact(acting: MinionRuntime, words: readonly string[], tolerated: readonly number[]): Promise<void> {
    const trust = when(this.options.skip_verify, '--no-gpg-checks');
    const command = apartFromMinion(acting.host, ['zypper', '--non-interactive', '--no-refresh', ...trust, ...words]);
    this.#outputOf(await tryTool(acting, command, this.toolOptions()), tolerated);
  }

  #outputOf(result: ToolResult, tolerated: readonly number[] = []): string {
    if ([...SUCCESSES, ...tolerated].includes(result.retcode)) return result.stdout;
    const cause =
      result.retcode === SCRIPT_FAILED ? ", since a package's script did" : ` with status ${result.retcode}`;
    throw new ExecutionError(`zypper failed${cause}: ${this.#complaint(result)}`);
  }

  /** The solver's problems and the scripts' errors go to the standard output, and the rest to the other. */
  #complaint({ stdout, stderr }: ToolResult): string {
    const words = stdout.startsWith('<?xml')
      ? [...stdout.matchAll(/<(?:message type="error"|description)>([^<]*)/g)]
          .map(([, text]) => text)
          .join('\n')
          .replace(/&(apos|quot);/g, "'")
      : stdout.slice(Math.max(0, stdout.search(/^(\d+ )?Problem/m)));
    return withRoutes(
      this.runtime,
      `${words.trim()}\n${stderr.trim()}`.trim().slice(-SHOWN_CHARACTERS),
      this.options.proxy,
    );
  }
}
