import { ExecutionError, forgetObservations } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { availableVersions, pipFailure, pipInstall, probeInstall } from './install.ts';
import { hasOtherOrigin } from './origins.ts';
import type { PipInstall } from './parameters.ts';
import { canonicalName, distributions } from './program.ts';

export interface Requirement {
  readonly text: string;
  /** Absent for a URL or path that does not say what it holds. */
  readonly name: string | undefined;
  /** Such as `>=1,<2`. Absent if only pip can tell what satisfies it. */
  readonly specifier: string | undefined;
}

export function readRequirement(text: string): Requirement {
  const [, name, extras, specifier] =
    /^\s*([A-Za-z0-9][\w.-]*)\s*(\[[\w\s,.-]*\])?\s*((?:[<>=!~]=?=?[\w\s.*+!-]+,?\s*)*)$/.exec(text) ?? [];
  if (name && !/\.(whl|zip|tar\.\w+|tgz)$/.test(name))
    return { text, name, specifier: extras ? undefined : specifier?.replace(/\s/g, '') };
  const egg = /[#&]egg=([\w.-]+)/.exec(text)?.[1];
  return {
    text,
    name: egg ?? /^\s*([\w.-]+)\s*(?:\[.*?\])?\s*(?:@\s*\w[\w+]*:|[<>=!~;])/.exec(text)?.[1],
    specifier: undefined,
  };
}

export async function isSatisfied(
  runtime: Observer,
  options: PipInstall,
  name: string,
  specifier: string,
): Promise<boolean> {
  const installed = (await distributions(runtime, options, options.target)).get(canonicalName(name))?.version;
  if (installed === undefined) return false;
  const { explain, gt, satisfies, valid } = await import('@renovatebot/pep440');
  const fits = (version: string): boolean => specifier === '' || satisfies(version, specifier, { prereleases: true });
  if (!fits(installed) || !options.upgrade) return fits(installed);
  const allowsPrereleases = options.pre_releases || /\d\.?(a|b|rc|dev)\d/.test(specifier);
  return !(await availableVersions(runtime, options, name)).some(
    (version) =>
      valid(version) &&
      fits(version) &&
      (allowsPrereleases || !explain(version)?.is_prerelease) &&
      (!valid(installed) || gt(version, installed)),
  );
}

/** Asks pip itself. Unless it is to upgrade it needs no index, since what it cannot do without one is work to do. */
async function wouldInstall(runtime: Observer, options: PipInstall, packages: readonly string[]): Promise<boolean> {
  // pip installs an editable package anew every time, and even its dry run checks one out.
  if (options.editable.length > 0) return true;
  const isOffline = !options.upgrade;
  const result = await probeInstall(runtime, options, packages, [
    '--dry-run',
    ...(isOffline ? ['--no-index'] : ['--retries=1']),
  ]);
  // A requirements file names an editable package.
  if (/^(?:\d\S+ )?Obtaining /m.test(result.log)) return true;
  // Before 22.2 pip has no dry run.
  if (result.retcode !== 0 && (isOffline || /no such option: --(dry-run|report)/.test(result.stderr))) return true;
  if (result.retcode !== 0 || (result.unreachable && !isOffline)) throw pipFailure(result);
  return (JSON.parse(result.report ?? '') as { install: unknown[] }).install.length > 0;
}

/** For a state that installs every time: whether the packages that it names and its requirements files are all met. */
async function lacksNothing(runtime: Observer, options: PipInstall, wanted: readonly Requirement[]): Promise<boolean> {
  const unforced = { ...options, force_reinstall: false, ignore_installed: false, upgrade: false, editable: [] };
  for (const { name, specifier = '' } of wanted)
    if (name !== undefined && !(await isSatisfied(runtime, unforced, name, specifier))) return false;
  return options.requirements.length === 0 || !(await wouldInstall(runtime, unforced, []));
}

export interface PipWork {
  readonly packages: readonly Requirement[];
  readonly isNeeded: boolean;
  /** Nothing is known to be missing, and pip is run every time all the same. */
  readonly isRoutine?: boolean;
}

/** What is left to install. */
export async function pipWork(
  runtime: Observer,
  options: PipInstall,
  wanted: readonly Requirement[],
): Promise<PipWork> {
  if (options.force_reinstall || options.ignore_installed)
    return { packages: wanted, isNeeded: true, isRoutine: await lacksNothing(runtime, options, wanted) };
  const missing: Requirement[] = [];
  const unsure: Requirement[] = [];
  for (const requirement of wanted) {
    const { name, text } = requirement;
    // A URL that names its package is not fetched to see what it holds now.
    const specifier = requirement.specifier ?? (text.includes('://') && !options.upgrade ? '' : undefined);
    if (name === undefined || specifier === undefined) unsure.push(requirement);
    else if (
      !(await isSatisfied(runtime, options, name, specifier)) ||
      (await hasOtherOrigin(runtime, options, requirement))
    )
      missing.push(requirement);
  }
  const hasOthers = unsure.length + options.requirements.length + options.editable.length > 0;
  const isNeeded =
    missing.length > 0 ||
    (hasOthers &&
      (await wouldInstall(
        runtime,
        options,
        unsure.map(({ text }) => text),
      )));
  return {
    packages: [...missing, ...unsure],
    isNeeded,
    isRoutine: missing.length === 0 && options.editable.length > 0 && (await lacksNothing(runtime, options, [])),
  };
}

/** pip would leave the old files in the target, and still report the new version. */
async function refuseReplacingInTarget(runtime: MinionRuntime, options: PipInstall, work: PipWork): Promise<void> {
  if (!options.target || options.upgrade) return;
  const present = await distributions(runtime, options, options.target);
  for (const { name, specifier } of work.packages) {
    if (
      name &&
      specifier &&
      present.has(canonicalName(name)) &&
      !(await isSatisfied(runtime, options, name, specifier))
    )
      throw new ExecutionError(`${options.target} has another version of ${name}, which only upgrade: True replaces`);
  }
}

/** pip keeps a package that has the right version, wherever it came from. Gives the names of those replaced. */
async function replaceOtherOrigins(runtime: MinionRuntime, options: PipInstall, work: PipWork): Promise<string[]> {
  const forced = { ...options, requirements: [], editable: [], force_reinstall: true, no_deps: true };
  const names: string[] = [];
  for (const requirement of work.packages) {
    if (!(await hasOtherOrigin(runtime, options, requirement))) continue;
    const result = await pipInstall(runtime, forced, [requirement.text]);
    if (result.retcode !== 0) throw pipFailure(result);
    names.push(canonicalName(requirement.name ?? ''));
  }
  return names;
}

/** Gives the versions of what was installed, by canonical name. */
export async function doPipWork(
  runtime: MinionRuntime,
  options: PipInstall,
  work: PipWork,
): Promise<Map<string, string>> {
  await refuseReplacingInTarget(runtime, options, work);
  const before = await distributions(runtime, options, options.target);
  const result = await pipInstall(
    runtime,
    options,
    work.packages.map(({ text }) => text),
  );
  if (result.retcode !== 0) throw pipFailure(result);
  forgetObservations(runtime);
  const replaced = await replaceOtherOrigins(runtime, options, work);
  const after = await distributions(runtime, options, options.target);
  const installed = new Map<string, string>();
  for (const [name, { version }] of after)
    if (before.get(name)?.version !== version || replaced.includes(name)) installed.set(name, version);
  // No listing shows that a version was installed again, or under another prefix. The lines of a build's own pip are indented.
  const logged = [...result.log.matchAll(/^(?:\d\S+ )?Successfully installed (.*)$/gm)].at(-1)?.[1] ?? '';
  for (const [, name = '', version = ''] of logged.matchAll(/(\S+)-(\S+)/g))
    installed.set(canonicalName(name), version);
  if (result.unreachable && options.upgrade && installed.size === 0) throw pipFailure(result);
  for (const { name, specifier } of work.packages) {
    if (name && specifier !== undefined && !installed.has(canonicalName(name)) && !after.has(canonicalName(name)))
      throw new ExecutionError(`pip ended without an error, but ${name} is not installed`);
  }
  return installed;
}
