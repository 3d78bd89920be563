import type { MinionRuntime } from '@muster/runtime';
import type { Dict, Plain } from '@muster/values';
import type { VersionOrder } from './versions.ts';

/** Versions by package name, oldest first. RPM can have several of one package installed. */
export type Inventory = ReadonlyMap<string, readonly string[]>;

/** What holds for every command of one state or function. Each manager reads the options that it has. */
export interface PackageOptions {
  readonly proxy?: string | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** In seconds, for each command. */
  readonly timeout?: number | undefined;
  readonly normalize?: boolean | undefined;
  /** The older name of `fromrepo`. */
  readonly repo?: string | undefined;
  readonly fromrepo?: string | undefined;
  readonly enablerepo?: readonly string[] | undefined;
  readonly disablerepo?: readonly string[] | undefined;
  readonly disableexcludes?: string | undefined;
  readonly setopt?: readonly string[] | undefined;
  readonly skip_verify?: boolean | undefined;
  readonly install_recommends?: boolean | undefined;
  readonly only_upgrade?: boolean | undefined;
  readonly force_conf_new?: boolean | undefined;
  readonly force_yes?: boolean | undefined;
  readonly downloadonly?: boolean | undefined;
  readonly cache_valid_time?: number | undefined;
  readonly dist_upgrade?: boolean | undefined;
  readonly allow_downgrades?: boolean | undefined;
  readonly no_recommends?: boolean | undefined;
  readonly resolve_capabilities?: boolean | undefined;
  readonly ignore_repo_failure?: boolean | undefined;
  readonly novendorchange?: boolean | undefined;
  readonly gpgautoimport?: boolean | undefined;
  /** zypper: refreshes an index that seems current too. */
  readonly force?: boolean | undefined;
  /** zypper: the only repositories to refresh. */
  readonly repos?: readonly string[] | undefined;
  /** dnf: further options of an upgrade, such as `security`. */
  readonly upgradeOptions?: Dict | undefined;
}

export interface Target {
  readonly name: string;
  /** One that a repository has. By default the manager chooses. */
  readonly version?: string | undefined;
  /** A package file on this machine. */
  readonly file?: string | undefined;
}

export interface Refreshed {
  /** What `pkg.refresh_db` returns. */
  readonly summary: Plain;
  /** The manager's words about the repositories that it could not read, with the route to each. */
  readonly problem: string | undefined;
}

/** A manager only looks, except through the runtime that a changing method is given. */
export interface PackageManager {
  readonly kind: 'apt' | 'rpm';
  readonly compare: VersionOrder;
  /** Drops an architecture that is the machine's own. */
  normalize(name: string): string;
  /** The package that a pattern or capability stands for, with a manager that takes those. Any other name stays. */
  provider?(name: string): Promise<string>;
  /** With `among`, it may leave out the packages that have other names. */
  installed(among?: readonly string[]): Promise<Inventory>;
  /** Packages whose installation or removal stopped halfway. */
  unfinished(): Promise<Inventory>;
  /** Removed packages whose configuration files remain. */
  leftovers(): Promise<Inventory>;
  /** The version that would be installed. A package that is up to date may be left out. */
  candidates(names: readonly string[]): Promise<ReadonlyMap<string, string>>;
  /** Every version in the repositories. Names may be patterns, and none means all. */
  available(names: readonly string[]): Promise<Inventory>;
  upgrades(): Promise<ReadonlyMap<string, string>>;
  describeFile(path: string): Promise<{ name: string; version: string }>;
  /** The installed files of a package that have been altered. */
  alteredFiles(name: string): Promise<{ path: string; isConfig: boolean }[]>;
  files(name: string): Promise<string[]>;
  owner(path: string): Promise<string>;
  holds(): Promise<ReadonlySet<string>>;
  /** The versions that the holds name. Those of apt name none. */
  heldVersions(): Promise<Inventory>;
  /** The holds as the manager records them, which for dnf is with their versions. */
  holdEntries(): Promise<string[]>;
  /** The packages that were installed for others and are no longer needed. */
  unneeded(): Promise<string[]>;

  refresh(acting: MinionRuntime): Promise<Refreshed>;
  install(acting: MinionRuntime, targets: readonly Target[], reinstall: boolean): Promise<void>;
  remove(acting: MinionRuntime, targets: readonly Target[], purge: boolean): Promise<void>;
  /** Upgrades the named packages, or all. */
  upgrade(acting: MinionRuntime, names: readonly string[]): Promise<void>;
  setHold(acting: MinionRuntime, names: readonly string[], held: boolean): Promise<void>;
}

export function inventoryOf(pairs: Iterable<readonly [string, string]>, compare: VersionOrder): Inventory {
  const versions = new Map<string, string[]>();
  for (const [name, version] of pairs) {
    const known = versions.get(name) ?? [];
    if (!known.includes(version)) versions.set(name, [...known, version].sort(compare));
  }
  return versions;
}

export type VersionChanges = Record<string, { old: string; new: string }>;

export function differences(before: Inventory, after: Inventory): VersionChanges {
  const changes: VersionChanges = {};
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [old = '', now = ''] = [before.get(name)?.join(','), after.get(name)?.join(',')];
    if (old !== now) changes[name] = { old, new: now };
  }
  return changes;
}

/** Reads the lines of `dpkg --verify` and `rpm --verify`. A new modification time alone is no alteration. */
export function parseVerification(output: string): { path: string; isConfig: boolean }[] {
  return [...output.matchAll(/^(missing|[\w.?]{8,9}) +(?:(\w) +)?(\/.*)$/gm)]
    .filter(([, tests = '']) => /[^.?T]/.test(tests))
    .map(([, , kind, path = '']) => ({ path, isConfig: kind === 'c' }));
}
