import type { GitfsRemote, Logger } from '@muster/config';
import { environmentName } from '@muster/protocol';
import { compareText, globMatch, pythonRegex } from '@muster/values';
import type { ServingOptions } from '../roots.ts';
import { type FileSource, layered } from '../source.ts';
import { CommitFiles, REF_PREFIXES, resolveRef } from './commit-files.ts';
import type { Mirror, Refs } from './mirror.ts';

/** Minions choose the names that they ask for. */
const MAX_REMEMBERED_ENVIRONMENTS = 1000;

function matches(name: string, pattern: string): boolean {
  if (name === pattern || globMatch(pattern, name)) return true;
  try {
    return pythonRegex(`\\A(?:${pattern})\\Z`).test(name);
  } catch {
    // A glob need not be a regular expression.
    return false;
  }
}

function isExposed({ saltenv_whitelist: allowed, saltenv_blacklist: denied }: GitfsRemote, saltenv: string): boolean {
  const isAmong = (patterns: readonly string[]): boolean => patterns.some((pattern) => matches(saltenv, pattern));
  return !isAmong(denied) && (allowed.length === 0 || isAmong(allowed));
}

function refFor(remote: GitfsRemote, saltenv: string): string | undefined {
  const chosen = remote.all_saltenvs ?? remote.saltenvs.get(saltenv)?.ref;
  return chosen ?? (saltenv === 'base' ? remote.base : remote.disable_saltenv_mapping ? undefined : saltenv);
}

function environmentsOf(remote: GitfsRemote, refs: Refs): string[] {
  const prefixes = remote.ref_types.flatMap((type) => (type === 'sha' ? [] : [REF_PREFIXES[type]]));
  const names = prefixes.flatMap((prefix) =>
    [...refs.keys()].filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length)),
  );
  const exists = (ref: string): boolean =>
    names.includes(ref) || (remote.ref_types.includes('sha') && /^[0-9a-f]{4,64}$/i.test(ref));
  const mapped = new Map([['base', remote.base]]);
  for (const [saltenv, { ref }] of remote.saltenvs) if (ref !== undefined) mapped.set(saltenv, ref);
  const taken = new Set(mapped.values());
  const own = remote.disable_saltenv_mapping ? [] : names.filter((name) => !taken.has(name) && !mapped.has(name));
  const named = [...mapped].filter(([, ref]) => exists(remote.all_saltenvs ?? ref)).map(([saltenv]) => saltenv);
  return [...new Set([...named, ...own])]
    .filter((saltenv) => environmentName.traits.convert(saltenv) !== undefined && isExposed(remote, saltenv))
    .sort(compareText);
}

/** One remote as it was when `refs` were read, with its branches and tags as environments. */
export function gitfsSource(
  remote: GitfsRemote,
  mirror: Mirror,
  refs: Refs,
  options: ServingOptions,
  log: Logger,
): FileSource {
  const opened = new Map<string, FileSource>();

  async function open(saltenv: string): Promise<FileSource> {
    const ref = isExposed(remote, saltenv) ? refFor(remote, saltenv) : undefined;
    if (ref === undefined) return layered([]);
    const commit =
      (await resolveRef(mirror, refs, ref, remote.ref_types)) ??
      (await resolveRef(mirror, refs, remote.fallback, remote.ref_types));
    if (commit === undefined) return layered([]);
    const { root = remote.root, mountpoint = remote.mountpoint } = remote.saltenvs.get(saltenv) ?? {};
    return new CommitFiles({ mirror, commit, saltenv, root, mountpoint }, options, log);
  }

  async function filesOf(saltenv: string): Promise<FileSource> {
    const files = opened.get(saltenv) ?? (await open(saltenv));
    if (opened.size < MAX_REMEMBERED_ENVIRONMENTS) opened.set(saltenv, files);
    return files;
  }

  return {
    environments: () => environmentsOf(remote, refs),
    find: async (path, saltenv) => (await filesOf(saltenv)).find(path, saltenv),
    list: async (saltenv, prefix) => (await filesOf(saltenv)).list(saltenv, prefix),
  };
}
