import { statSync } from 'node:fs';
import {
  complaintOf,
  ExecutionError,
  observed,
  operand,
  proxyPolicy,
  runQuery,
  type ToolOptions,
  type ToolResult,
  tryQuery,
  tryTool,
  valued,
  when,
  withoutCredentials,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { globMatch, str } from '@muster/values';
import { apartFromMinion, withNamedFiles, withRoutes } from './commands.ts';
import { LOCK_WAIT_SECONDS, whenUnlocked } from './locks.ts';
import {
  type Inventory,
  inventoryOf,
  type PackageManager,
  type PackageOptions,
  parseVerification,
  type Refreshed,
  type Target,
} from './manager.ts';
import { compareDebian } from './versions.ts';

const UNATTENDED = {
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTBUGS_FRONTEND: 'none',
  APT_LISTCHANGES_FRONTEND: 'none',
  UCF_FORCE_CONFFOLD: '1',
};
const PRESENT = ['installed', 'triggers-awaited', 'triggers-pending'];
const UNFINISHED = ['half-installed', 'unpacked', 'half-configured'];

/** To apt, a final minus asks for the opposite action, and a leading ? or ~ starts a search. */
function packageName(name: string): string {
  if (/^[?~./]|-$|\s/.test(name)) throw new ExecutionError(`${JSON.stringify(name)} is not a valid package name`);
  return operand(name, 'package name');
}

function wordFor({ name, version, file }: Target): string {
  return file ?? (version === undefined ? packageName(name) : `${packageName(name)}=${version}`);
}

/** The reason for a conflict, and the words of a script that failed, are in apt's ordinary output. */
function explanationIn(output: string): string {
  const failure = output.search(/^dpkg: error/m);
  if (failure < 0) return /^The following packages have unmet dep.*/ms.exec(output)?.[0] ?? '';
  const steps = [...output.slice(0, failure).matchAll(/^(Preparing to unpack|Setting up|Removing|Purging) /gm)];
  return output.slice(steps.at(-1)?.index ?? failure).replaceAll('\r', '');
}

export class Apt implements PackageManager {
  readonly kind = 'apt';
  readonly compare = compareDebian;

  constructor(
    private readonly runtime: Observer,
    private readonly options: PackageOptions,
  ) {}

  normalize(name: string): string {
    return this.options.normalize === false ? name : this.#bare(name);
  }

  #bare(name: string): string {
    const [bare = name, architecture = ''] = name.split(':');
    return ['all', 'any', str(this.runtime.grains.get('osarch') ?? '')].includes(architecture) ? bare : name;
  }

  installed(among?: readonly string[]): Promise<Inventory> {
    return this.#inventory(PRESENT, among);
  }

  unfinished(): Promise<Inventory> {
    return this.#inventory(UNFINISHED);
  }

  leftovers(): Promise<Inventory> {
    return this.#inventory(['config-files']);
  }

  async holds(): Promise<ReadonlySet<string>> {
    return new Set((await this.#status()).filter(({ selection }) => selection === 'hold').map(({ name }) => name));
  }

  async heldVersions(): Promise<Inventory> {
    return new Map();
  }

  async holdEntries(): Promise<string[]> {
    return [...(await this.holds())];
  }

  async candidates(names: readonly string[]): Promise<ReadonlyMap<string, string>> {
    const output = await this.#ask('apt-cache', [...this.#release(), 'policy', '--', ...names.map(packageName)]);
    const found = output.matchAll(/^(\S+):\n +Installed: .*\n +Candidate: ([^(\s]\S*)/gm);
    return new Map([...found].map(([, name = '', version = '']) => [this.#bare(name), version]));
  }

  async available(names: readonly string[]): Promise<Inventory> {
    const isPlain = names.length > 0 && !names.some((name) => /[*?[]/.test(name));
    const known = isPlain ? names.map(packageName) : ((await this.#ask('apt-cache', ['pkgnames'])).match(/\S+/g) ?? []);
    const wanted = known.filter((name) => isPlain || names.length === 0 || names.some((glob) => globMatch(glob, name)));
    const pairs: [string, string][] = [];
    // In batches, since all names together are more than a command line holds.
    for (let start = 0; start < wanted.length; start += 10_000) {
      const output = await this.#ask('apt-cache', ['madison', '--', ...wanted.slice(start, start + 10_000)]);
      for (const [, name = '', version = ''] of output.matchAll(/^ *(\S+) \| +(\S+) \| .* Packages$/gm)) {
        pairs.push([this.#bare(name), version]);
      }
    }
    return inventoryOf(pairs, compareDebian);
  }

  async upgrades(): Promise<ReadonlyMap<string, string>> {
    const output = await this.#ask('apt-get', ['--simulate', ...this.#release(), this.#upgradeCommand()]);
    const found = output.matchAll(/^Inst (\S+) (?:\[\S+\] )?\((\S+)/gm);
    return new Map([...found].map(([, name = '', version = '']) => [this.#bare(name), version]));
  }

  async unneeded(): Promise<string[]> {
    const output = await this.#ask('apt-get', ['--simulate', 'autoremove']);
    return [...output.matchAll(/^Remv (\S+)/gm)].map(([, name = '']) => name).sort();
  }

  async describeFile(path: string): Promise<{ name: string; version: string }> {
    const format = `--showformat=\${Package}:\${Architecture} \${Version}`;
    const [name = '', version = ''] = (await runQuery(this.runtime, ['dpkg-deb', format, '--show', path])).split(' ');
    return { name: this.#bare(name), version };
  }

  async alteredFiles(name: string): Promise<{ path: string; isConfig: boolean }[]> {
    return parseVerification((await tryQuery(this.runtime, ['dpkg', '--verify', '--', packageName(name)])).stdout);
  }

  async files(name: string): Promise<string[]> {
    return (
      (await runQuery(this.runtime, ['dpkg-query', '--listfiles', '--', packageName(name)])).match(/^\/.*/gm) ?? []
    );
  }

  async owner(path: string): Promise<string> {
    const { stdout } = await tryQuery(this.runtime, ['dpkg-query', '--search', '--', path]);
    return /^(?!diversion )([^:]+)/m.exec(stdout)?.[1] ?? '';
  }

  async refresh(acting: MinionRuntime): Promise<Refreshed> {
    const listedAt = statSync('/var/lib/apt/lists', { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const { cache_valid_time: validSeconds } = this.options;
    if (validSeconds && Date.now() - listedAt < validSeconds * 1000) return { summary: {}, problem: undefined };

    const result = await this.#try(acting, this.#command('apt-get', ['-q', 'update']));
    const summary = new Map<string, boolean | null>();
    for (const [, verb, source = ''] of result.stdout.matchAll(/^(Get|Hit|Ign|Err):\d+ (.*?)(?: \[[^\]]*B\])?$/gm)) {
      summary.set(withoutCredentials(source), verb === 'Hit' ? null : verb === 'Get');
    }
    // A server that cannot be reached is only a warning to apt.
    const hasFailed = result.retcode !== 0 || /^W: (Failed to fetch|Some index files failed)/m.test(result.stderr);
    return { summary, problem: hasFailed ? this.#complaint(result) : undefined };
  }

  install(acting: MinionRuntime, targets: readonly Target[], reinstall: boolean): Promise<void> {
    const { install_recommends, only_upgrade } = this.options;
    const isPinned = targets.some(({ version, file }) => version !== undefined || file !== undefined);
    const options = [
      ...when(install_recommends === false, '--no-install-recommends'),
      ...when(only_upgrade, '--only-upgrade'),
      ...when(isPinned, '--allow-downgrades'),
      ...when(reinstall, '--reinstall'),
    ];
    return withNamedFiles(acting.host, targets, '.deb', (named) =>
      this.#transact(acting, [...options, 'install', '--', ...named.map(wordFor)]),
    );
  }

  remove(acting: MinionRuntime, targets: readonly Target[], purge: boolean): Promise<void> {
    return this.#transact(acting, [purge ? 'purge' : 'remove', '--', ...targets.map(({ name }) => packageName(name))]);
  }

  upgrade(acting: MinionRuntime, names: readonly string[]): Promise<void> {
    if (names.length === 0) return this.#transact(acting, [this.#upgradeCommand()]);
    return this.#transact(acting, ['--only-upgrade', 'install', '--', ...names.map(packageName)]);
  }

  async setHold(acting: MinionRuntime, names: readonly string[], held: boolean): Promise<void> {
    const command = this.#command('apt-mark', [held ? 'hold' : 'unhold', '--', ...names.map(packageName)]);
    this.#outputOf('apt-mark', await this.#try(acting, command));
  }

  /** Parsing the thousands of lines costs more than dpkg's listing them, so `among` picks some first. */
  async #status(among?: readonly string[]) {
    const format = `--showformat=\${Status} \${Package}:\${Architecture} \${Version}\n`;
    const lines = () =>
      observed(this.runtime, 'dpkg listing', async () => {
        // Without a pattern, a package that is held but not installed is left out.
        return (await runQuery(this.runtime, ['dpkg-query', format, '--show', '*'])).match(/.+/g) ?? [];
      });
    const parse = (line: string) => {
      const [selection = '', , state = '', name = '', version = ''] = line.split(' ');
      return { name: this.#bare(name), version, selection, state };
    };
    if (!among) return observed(this.runtime, 'dpkg status', async () => (await lines()).map(parse));
    const starts = among.map((name) => ` ${name.split(':')[0]}`);
    return (await lines()).filter((line) => starts.some((start) => line.includes(start))).map(parse);
  }

  async #inventory(states: readonly string[], among?: readonly string[]): Promise<Inventory> {
    const packages = (await this.#status(among)).filter(({ state }) => states.includes(state));
    return new Map(packages.map(({ name, version }) => [name, [version]]));
  }

  #release(): string[] {
    return valued('-t', this.options.fromrepo || undefined);
  }

  #upgradeCommand(): string {
    return this.options.dist_upgrade ? 'dist-upgrade' : 'upgrade';
  }

  async #transact(acting: MinionRuntime, args: readonly string[]): Promise<void> {
    const { force_conf_new, skip_verify, force_yes, downloadonly, allow_downgrades } = this.options;
    const conffiles = force_conf_new ? ['confnew'] : ['confold', 'confdef'];
    const options = [
      ...['-q', '-y', '-o', `DPkg::Lock::Timeout=${LOCK_WAIT_SECONDS}`],
      ...conffiles.flatMap((choice) => ['-o', `DPkg::Options::=--force-${choice}`]),
      ...when(skip_verify || force_yes, '--allow-unauthenticated'),
      ...when(force_yes, '--allow-downgrades', '--allow-change-held-packages'),
      ...when(allow_downgrades, '--allow-downgrades'),
      ...when(downloadonly, '--download-only'),
      ...this.#release(),
    ];
    const command = apartFromMinion(acting.host, this.#command('apt-get', [...options, ...args]));
    this.#outputOf('apt-get', await this.#try(acting, command));
  }

  #command(program: string, args: readonly string[]): string[] {
    // apt prefers its own setting to the environment, which is where a password can go unseen.
    const yieldToPolicy = proxyPolicy(this.runtime, this.options.proxy)
      ? ['Acquire::http::Proxy=', 'Acquire::https::Proxy=']
      : [];
    // Without Pattern-Only, an unknown name with a dot or a plus in it is tried as a regular expression.
    const settings = ['APT::Cmd::Pattern-Only=true', ...yieldToPolicy].flatMap((setting) => ['-o', setting]);
    return [program, ...settings, ...args];
  }

  #toolOptions(): ToolOptions {
    const { proxy, env, timeout } = this.options;
    return { proxy, env: { ...UNATTENDED, ...env }, timeoutMs: timeout ? timeout * 1000 : undefined };
  }

  #try(acting: MinionRuntime, command: readonly string[]): Promise<ToolResult> {
    return whenUnlocked(() => tryTool(acting, command, this.#toolOptions()));
  }

  async #ask(program: string, args: readonly string[]): Promise<string> {
    const command = this.#command(program, args);
    return this.#outputOf(program, await whenUnlocked(() => tryQuery(this.runtime, command, this.#toolOptions())));
  }

  #outputOf(program: string, result: ToolResult): string {
    if (result.retcode === 0) return result.stdout;
    const stderr = explanationIn(result.stdout) + result.stderr;
    throw new ExecutionError(`${program} failed: ${this.#complaint({ ...result, stderr })}`);
  }

  #complaint(result: ToolResult): string {
    return withRoutes(this.runtime, complaintOf(result), this.options.proxy);
  }
}
