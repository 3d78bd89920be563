import {
  type Dict,
  type Fields,
  type InferFields,
  isDict,
  isList,
  type Schema,
  SchemaError,
  str,
  t,
  type Value,
} from '@muster/values';
import { kind } from './kinds.ts';

/** An option keeps the form in which it was written, since `opts` is read again in other processes. */
function checkedBy(expects: string, check: (value: Value) => unknown): Schema<Value[]> {
  return t
    .custom(expects, (value) => {
      if (!isList(value)) throw new SchemaError(`must be ${expects}`, []);
      check(value);
      return [...value];
    })
    .default([]);
}

/** Salt writes settings as a list of one-key dictionaries. */
function settingsOf(value: Value): Dict {
  const parts = value === null ? [] : isList(value) ? value : [value];
  if (!parts.every(isDict)) throw new SchemaError('must have settings of the form `- name: value`', []);
  return new Map(parts.flatMap((part) => [...part]));
}

type Overrides<F extends Fields> = Partial<InferFields<F>>;

/** A misspelt `root` would serve the whole repository, so an unknown setting is a fault. */
function readOverrides<F extends Fields>(fields: F, value: Value): Overrides<F> {
  const overrides: Record<string, unknown> = {};
  for (const [key, member] of settingsOf(value)) {
    const name = str(key);
    const schema = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!schema)
      throw new SchemaError(`has the setting ${name}, which is not one of ${Object.keys(fields).join(', ')}`, []);
    if (member !== null) overrides[name] = schema.readAt(name, member);
  }
  return overrides as Overrides<F>;
}

function folderKind(): Schema<string> {
  return t.text.refined('a folder without `..`', (text) => {
    const parts = text.replace(/^salt:\/\//, '').split('/');
    return parts.includes('..') ? undefined : parts.filter((part) => part !== '' && part !== '.').join('/');
  });
}

export interface SaltenvSettings {
  readonly ref?: string;
  readonly root?: string;
  readonly mountpoint?: string;
}

function readSaltenvs(value: Value): Map<string, SaltenvSettings> {
  const fields = { ref: kind.text, root: folderKind(), mountpoint: folderKind() };
  return new Map(Array.from(settingsOf(value), ([name, settings]) => [str(name), readOverrides(fields, settings)]));
}

/** What can be set for all remotes, with a prefix, and for one. */
function commonFields() {
  return {
    base: kind.text.default('master').about('The branch or tag that is the environment `base`.'),
    root: folderKind().default('').about('The folder of the repository that is used.'),
    fallback: t.text.default('').about('The branch or tag for an environment that has none.'),
    update_interval: kind.interval.default(60).about("Seconds between the master's fetches."),
    user: t.text.default('').about('The user for HTTPS remotes.'),
    password: t.text.default('').about('The password for HTTPS remotes.'),
    insecure_auth: kind.flag.default(false).about('Send those two over plain HTTP as well.'),
    privkey: t.text.default('').about('The private key file for SSH remotes.'),
    ssl_verify: kind.flag.default(true).about('Check the certificates of HTTPS remotes.'),
  };
}

function gitfsFields() {
  const patterns = t.custom('a name or a list of names', (value) => t.list(kind.text).read([value].flat())).default([]);
  return {
    ...commonFields(),
    mountpoint: folderKind().default('').about('Where under `salt://` the files appear.'),
    saltenv: checkedBy('a list of environments', readSaltenvs).about('`ref`, `root` and `mountpoint` by environment.'),
    saltenv_whitelist: patterns.about('If given, the only environments served: names, globs or regular expressions.'),
    saltenv_blacklist: patterns.about('Environments that are not served.'),
    disable_saltenv_mapping: kind.flag.default(false).about('Serve only `base` and environments with a `ref`.'),
    ref_types: t
      .list(t.oneOf(['branch', 'tag', 'sha']))
      .default(['branch', 'tag', 'sha'])
      .about('What a name may stand for, in order.'),
  };
}

function pillarFields() {
  return {
    ...commonFields(),
    branch: kind.text.default('master').about('The branch of a remote that names none.'),
    env: t.text.default('').about('The pillar environment, if not the name of the branch.'),
  };
}

/** `pubkey` is accepted and not needed: ssh derives it. */
function remoteOnlyFields() {
  return { name: kind.text, all_saltenvs: kind.text, mountpoint: folderKind(), pubkey: t.text };
}

type Prefixed<P extends string, F> = { [K in keyof F & string as `${P}${K}`]: F[K] };

function prefixed<P extends string, F extends Fields>(prefix: P, fields: F): Prefixed<P, F> {
  return Object.fromEntries(Object.entries(fields).map(([name, schema]) => [prefix + name, schema])) as Prefixed<P, F>;
}

function defaultsOf<P extends string, F extends Fields>(prefix: P, fields: F, options: object): InferFields<F> {
  const values = new Map(Object.entries(options));
  return Object.fromEntries(Object.keys(fields).map((name) => [name, values.get(prefix + name)])) as InferFields<F>;
}

function readRemotes<F extends Fields>(fields: F, value: Value) {
  return [value ?? []].flat().map((entry) => {
    const [address, settings = null] = isDict(entry) && entry.size === 1 ? ([...entry][0] ?? []) : [entry];
    // The entry is not quoted, since it may hold a password.
    if (typeof address !== 'string' || address.trim() === '')
      throw new SchemaError('must list addresses, each with an optional list of settings', []);
    return { address: address.trim(), own: readOverrides({ ...fields, ...remoteOnlyFields() }, settings) };
  });
}

/** Each source of `ext_pillar` in order, as its name and its argument. */
export function extPillarEntries(value: Value): [string, Value][] {
  return [value].flat().flatMap((entry) => {
    if (!isDict(entry)) throw new SchemaError('must list entries of the form `- name: argument`', []);
    return Array.from(entry, ([name, argument]): [string, Value] => [str(name), argument]);
  });
}

export function gitOptions() {
  return {
    fileserver_backend: t
      .custom('a list of backends', (value) => t.list(kind.text).read([value].flat()))
      .default(['roots'])
      .about('`roots` and `gitfs`, in the order in which they are searched.'),
    gitfs_remotes: checkedBy('a list of repositories', (value) => readRemotes(gitfsFields(), value)).about(
      'The repositories of the `gitfs` backend.',
    ),
    ...prefixed('gitfs_', gitfsFields()),
    ext_pillar: checkedBy('a list of sources', (value) => {
      for (const [name, argument] of extPillarEntries(value)) if (name === 'git') readRemotes(pillarFields(), argument);
    }).about('More [sources of pillar](../guides/pillar.md#git-and-outside-data), such as `git` and `vault`.'),
    ext_pillar_first: kind.flag.default(false).about('Lay `pillar_roots` over those sources, and not the reverse.'),
    ...prefixed('git_pillar_', pillarFields()),
    git_pillar_includes: kind.flag
      .default(true)
      .about("Let the repositories of an environment use each other's files."),
    git_fetch_timeout: kind.interval.default(300).about('Seconds that one fetch for gitfs or git pillar may take.'),
  };
}

export type GitOptions = Readonly<InferFields<ReturnType<typeof gitOptions>>>;

export interface GitRemote extends Readonly<InferFields<ReturnType<typeof commonFields>>> {
  readonly purpose: 'gitfs' | 'git_pillar';
  /** As written, and so perhaps with a password. */
  readonly address: string;
  readonly name?: string;
  readonly all_saltenvs?: string;
  readonly mountpoint: string;
}

export interface GitfsRemote extends GitRemote, Readonly<InferFields<ReturnType<typeof gitfsFields>>> {
  readonly saltenvs: ReadonlyMap<string, SaltenvSettings>;
}

export interface PillarRemote extends GitRemote {
  readonly branch: string;
  readonly env: string;
}

export function backendName(name: string): string {
  return name === 'git' ? 'gitfs' : name;
}

/** With the defaults filled in. None unless `gitfs` is among the backends. */
export function gitfsRemotes(options: GitOptions): GitfsRemote[] {
  if (!options.fileserver_backend.map(backendName).includes('gitfs')) return [];
  const fields = gitfsFields();
  return readRemotes(fields, options.gitfs_remotes).map(({ address, own }) => {
    const saltenvs = readSaltenvs(options.gitfs_saltenv);
    for (const [name, settings] of readSaltenvs(own.saltenv ?? []))
      saltenvs.set(name, { ...saltenvs.get(name), ...settings });
    return { ...defaultsOf('gitfs_', fields, options), ...own, purpose: 'gitfs', address, saltenvs };
  });
}

/** The remotes of one `git` entry of `ext_pillar`, each written `ADDRESS` or `BRANCH ADDRESS`. */
export function pillarRemotes(options: GitOptions, argument: Value): PillarRemote[] {
  const fields = pillarFields();
  return readRemotes(fields, argument).map(({ address: written, own }) => {
    const settings = { mountpoint: '', ...defaultsOf('git_pillar_', fields, options), ...own };
    const [, branch = settings.branch, address = written] = /^(\S+)\s+(.+)$/.exec(written) ?? [];
    return { ...settings, purpose: 'git_pillar', branch, address };
  });
}

export function allPillarRemotes(options: GitOptions): PillarRemote[] {
  return extPillarEntries(options.ext_pillar).flatMap(([name, argument]) =>
    name === 'git' ? pillarRemotes(options, argument) : [],
  );
}
