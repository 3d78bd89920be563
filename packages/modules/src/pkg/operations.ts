import { type DownloadOptions, ExecutionError, forgetObservations, withoutCredentials } from '@muster/host';
import { localSource, type MinionRuntime, type Observer } from '@muster/runtime';
import { globMatcher, messageOf } from '@muster/values';
import { differences, type Inventory, type PackageManager, type Target, type VersionChanges } from './manager.ts';
import type { PackageEntry } from './parameters.ts';
import { versionMatcher } from './versions.ts';

export function isPattern(name: string): boolean {
  return /[*?[]/.test(name);
}

export function namesMatching(inventory: Inventory, name: string): string[] {
  if (isPattern(name)) return [...inventory.keys()].filter(globMatcher(name));
  return inventory.has(name) ? [name] : [];
}

export async function realName(manager: PackageManager, name: string): Promise<string> {
  return manager.normalize((await manager.provider?.(name)) ?? name);
}

/** One at a time, since zypper locks out a second query. */
export async function realNames(manager: PackageManager, names: readonly string[]): Promise<string[]> {
  const real: string[] = [];
  for (const name of names) real.push(await realName(manager, name));
  return real;
}

/** Refreshes the index for an answer that must not come from an old one. */
export async function refreshOrFail(runtime: MinionRuntime, manager: PackageManager): Promise<void> {
  const { problem } = await manager.refresh(runtime);
  if (problem !== undefined) throw new ExecutionError(`the package index could not be refreshed: ${problem}`);
}

/** The version that each package would be installed at or upgraded to. Those that are up to date are left out. */
export async function newerVersions(manager: PackageManager, names: readonly string[]): Promise<Map<string, string>> {
  if (names.length === 0) return new Map();
  const [installed, candidates] = await Promise.all([manager.installed(), manager.candidates(names)]);
  return new Map(
    [...candidates].filter(([name, candidate]) =>
      (installed.get(name) ?? []).every((version) => manager.compare(version, candidate) < 0),
    ),
  );
}

/** Turns each condition into the newest version that meets it, of those that are installed or in the repositories. */
export async function resolveVersions(
  manager: PackageManager,
  targets: readonly Target[],
  ignoreEpoch: boolean | undefined,
): Promise<Target[]> {
  const isOpen = ({ version, file }: Target): boolean => version !== undefined && file === undefined;
  const names = targets.filter(isOpen).map(({ name }) => name);
  const available = names.length > 0 ? await manager.available(names) : undefined;
  const installed = await manager.installed();
  return targets.map((target) => {
    if (!isOpen(target)) return target;
    const { name, version: wanted = '' } = target;
    const offered = [...new Set([...(available?.get(name) ?? []), ...(installed.get(name) ?? [])])].sort(
      manager.compare,
    );
    const version = offered.findLast(versionMatcher(wanted, manager.compare, { ignoreEpoch }));
    if (version !== undefined) return { name, version };
    const others = offered.length > 0 ? ` (there is ${offered.slice(-10).join(', ')})` : '';
    throw new ExecutionError(`no repository has version ${wanted} of ${name}${others}`);
  });
}

export async function fileTarget(
  runtime: Observer,
  manager: PackageManager,
  [name, source]: PackageEntry,
  {
    saltenv,
    proxy,
    verifySsl,
  }: Pick<DownloadOptions, 'proxy' | 'verifySsl'> & { readonly saltenv?: string | undefined },
): Promise<Target | undefined> {
  if (source === undefined) throw new ExecutionError(`the entry ${name} of sources must be 'name: location'`);
  const file = await localSource(runtime, source, saltenv, { proxy, verifySsl });
  if (file === undefined) return undefined;
  const described = await manager.describeFile(file);
  if (described.name !== manager.normalize(name)) {
    throw new ExecutionError(`${withoutCredentials(source)} holds the package ${described.name}, not ${name}`);
  }
  return { ...described, file };
}

interface HoldPolicy {
  readonly update_holds: boolean | undefined;
}

/** The installed targets that are held. Throws if their holds may not be lifted, which by default only apt's may. */
export async function liftableHolds(
  manager: PackageManager,
  targets: readonly Target[],
  { update_holds = manager.kind === 'apt' }: HoldPolicy,
): Promise<string[]> {
  const installed = await manager.installed();
  const present = targets.map(({ name }) => name).filter((name) => installed.has(name));
  const holds = present.length > 0 ? await manager.holds() : undefined;
  const held = present.filter((name) => holds?.has(name));
  if (held.length > 0 && !update_holds)
    throw new ExecutionError(`${held.join(', ')} is held; set update_holds to change it`);
  return held;
}

/** Lifts the holds on the targets for as long as it takes to install them. */
export async function installPackages(
  runtime: MinionRuntime,
  manager: PackageManager,
  targets: readonly Target[],
  { reinstall = false, update_holds }: HoldPolicy & { readonly reinstall?: boolean },
  resolve: (targets: readonly Target[]) => Promise<readonly Target[]> = async (exact) => exact,
): Promise<void> {
  const held = await liftableHolds(manager, targets, { update_holds });
  if (held.length > 0) await manager.setHold(runtime, held, false);
  try {
    // Only now, since a manager may hide the other versions of a held package.
    await manager.install(runtime, await resolve(targets), reinstall);
  } finally {
    if (held.length > 0) await manager.setHold(runtime, held, true);
  }
}

export interface Transaction {
  readonly changes: VersionChanges;
  /** Leftover configuration that was deleted. */
  readonly purged: VersionChanges;
  /** A transaction that fails may still have changed something. */
  readonly failure: string | undefined;
}

/** Runs `act` and tells what it did to the installed packages. */
export async function transaction(
  runtime: MinionRuntime,
  manager: PackageManager,
  act: () => Promise<void>,
): Promise<Transaction> {
  const [installed, unfinished, leftovers] = [
    await manager.installed(),
    await manager.unfinished(),
    await manager.leftovers(),
  ];
  const failure = await act().then(() => undefined, messageOf);
  forgetObservations(runtime);
  const [now, stillUnfinished] = [await manager.installed(), await manager.unfinished()];
  const cleared = [...unfinished].filter(([name]) => !now.has(name) && !stillUnfinished.has(name));
  return {
    changes: differences(new Map([...installed, ...cleared]), now),
    purged: differences(leftovers, await manager.leftovers()),
    failure,
  };
}

/** The packages that the entries name and that are at least partly installed. With `purge`, also those of which only configuration is left. */
export async function removalTargets(
  manager: PackageManager,
  entries: readonly PackageEntry[],
  purge: boolean,
  ignoreEpoch?: boolean,
): Promise<Target[]> {
  const present = new Map([
    ...(purge ? await manager.leftovers() : []),
    ...(await manager.unfinished()),
    ...(await manager.installed()),
  ]);
  const real: PackageEntry[] = [];
  for (const [name, wanted] of entries) real.push([await realName(manager, name), wanted]);
  return real.flatMap(([pattern, wanted]) =>
    namesMatching(present, pattern).flatMap((name): Target[] => {
      if (wanted === undefined) return [{ name }];
      const matches = versionMatcher(wanted, manager.compare, { ignoreEpoch });
      return (present.get(name) ?? []).filter(matches).map((version) => ({ name, version }));
    }),
  );
}

/** Salt's shape, which for a purge with apt tells installed packages from leftovers. */
export function removalChanges(manager: PackageManager, { changes, purged }: Transaction, purge: boolean) {
  return purge && manager.kind === 'apt' ? { removed: purged, installed: changes } : changes;
}

export function holdChange(manager: PackageManager, held: boolean): { old: string; new: string } {
  const free = manager.kind === 'apt' ? 'install' : '';
  return held ? { old: free, new: 'hold' } : { old: 'hold', new: free };
}
