import { dirname, join, resolve } from 'node:path';
import { type Dict, deepCopy, type Fields, type InferFields, str, type Value } from '@muster/values';
import { findPaths, hasWildcard } from './find-paths.ts';
import { backendName } from './git-options.ts';
import { refusalsOf } from './restrictions.ts';
import { reviewKeys } from './review.ts';
import { type Role, Settings } from './settings.ts';
import { type TreeOptions, treeOptions } from './tree-options.ts';

export interface Loaded {
  readonly config_dir: string;
  readonly conf_file: string;
  /** Every option, with defaults and unknown keys, as `config.get` and templates see them. */
  readonly opts: Dict;
  /** For a daemon to log once. */
  readonly warnings: string[];
  /** Restrictions that would go unenforced. A daemon or `salt-call` must not start while there are any. */
  readonly refusals: string[];
}

const ROOTED_PATHS = [
  'pki_dir',
  'cachedir',
  'sock_dir',
  'pidfile',
  'api_pidfile',
  'api_logfile',
  'log_file',
  'data_dir',
  'autosign_file',
  'autoreject_file',
];

/** Salt puts `root_dir` in front of absolute paths too, unless they are already inside it. */
function underRoot(root: string, path: string): string {
  return resolve(path === root || path.startsWith(`${root}/`) ? path : join(root, path));
}

function expandRoots(roots: Map<string, string[]>): Map<string, string[]> {
  const expand = (folder: string): string[] => (hasWildcard(folder) ? findPaths(process.cwd(), folder) : [folder]);
  return new Map(Array.from(roots, ([environment, folders]) => [environment, folders.flatMap(expand)]));
}

/** Checks and converts every option of a table. It does not touch the disk. */
export function readOptions<F extends Fields>(table: F, settings: Settings): InferFields<F> {
  const options: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(table)) {
    // A copy, so that no two configurations share a default.
    const value = settings.read(key, schema) as Value | undefined;
    options[key] = value === undefined ? undefined : deepCopy(value);
  }
  return options as InferFields<F>;
}

export function defaultTreeOptions(): TreeOptions {
  return readOptions(treeOptions(), new Settings(new Map()));
}

interface Placed {
  root_dir: string;
  saltenv: string | undefined;
  environment: string | undefined;
  log_file: string;
  file_roots: Map<string, string[]>;
  pillar_roots: Map<string, string[]>;
}

/** Makes paths absolute, expands wildcards in the roots, and gives `saltenv` its value under either name. */
export function placeOptions<T extends Placed>(role: Role, options: T): T {
  const root = resolve(options.root_dir);
  const placed: Record<string, unknown> = { ...(options as Placed), root_dir: root };
  if (isLogAddress(options.log_file)) placed.log_file = `/var/log/salt/muster-${role}`;
  for (const key of ROOTED_PATHS) {
    const path = placed[key];
    if (typeof path === 'string') placed[key] = underRoot(root, path);
  }
  placed.saltenv ??= options.environment;
  placed.environment &&= placed.saltenv;
  placed.file_roots = expandRoots(options.file_roots);
  placed.pillar_roots = expandRoots(options.pillar_roots);
  return placed as T;
}

function isLogAddress(logFile: Value | undefined): boolean {
  return typeof logFile === 'string' && /^(?:file|tcp|udp):\/\//.test(logFile);
}

/** Adds to the final options what is said about them. `defaults` are further `opts` that templates expect. */
export function describe(role: Role, file: string, settings: Settings, options: object, defaults: Dict): Loaded {
  const places = { config_dir: dirname(file), conf_file: file };
  const opts: Dict = new Map([...defaults, ...settings.values]);
  for (const [key, value] of Object.entries({ ...options, ...places, __role: role })) {
    if (value !== undefined) opts.set(key, value);
  }
  const refusals = refusalsOf(role, settings);
  const warnings = [...settings.warnings, ...reviewKeys(role, settings, Object.keys(options), refusals)];
  if (isLogAddress(settings.values.get('log_file'))) {
    warnings.push(settings.locate(['log_file'], `log_file cannot be a syslog address; using ${opts.get('log_file')}`));
  }
  if (settings.isSet('environment') && str(settings.values.get('environment') ?? '') !== opts.get('saltenv')) {
    warnings.push(
      settings.locate(['environment'], 'environment is the old name of saltenv, which is set too and wins'),
    );
  }
  for (const backend of [opts.get('fileserver_backend') ?? []].flat().map(str)) {
    if (['roots', 'gitfs'].includes(backendName(backend))) continue;
    warnings.push(settings.locate(['fileserver_backend'], `the backend ${backend} is not supported, and is ignored`));
  }
  return { ...places, opts, warnings, refusals: [...refusals.values()] };
}
