import { dirname, join, resolve } from 'node:path';
import { type Dict, deepCopy, type Fields, type InferFields, str, type Value } from '@muster/values';
import { findPaths, hasWildcard } from './find-paths.ts';
import { review } from './salt-keys/review.ts';
import type { Unresolved } from './sdb/settings.ts';
import { type Role, Settings } from './settings.ts';
import { type TreeOptions, treeOptions } from './tree-options.ts';

export interface Loaded {
  readonly config_dir: string;
  readonly conf_file: string;
  /** Every option, with defaults and unknown keys, as `config.get` and templates see them. */
  readonly opts: Dict;
  /** For a daemon to log once. */
  readonly warnings: string[];
  /** Settings that can be neither obeyed nor ignored. Nothing that acts on them may start while there are any. */
  readonly refusals: string[];
  /** Options whose `sdb://` references failed. Reading one of them throws. */
  readonly unresolved: readonly Unresolved[];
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
  'autosign_grains_dir',
  'autoreject_file',
  'extension_modules',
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
  file_roots: Map<string, string[]>;
  pillar_roots: Map<string, string[]>;
}

/** Makes paths absolute, expands wildcards in the roots, and gives `saltenv` its value under either name. */
export function placeOptions<T extends Placed>(options: T): T {
  const root = resolve(options.root_dir);
  const placed: Record<string, unknown> = { ...(options as Placed), root_dir: root };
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

/** Adds to the final options what is said about them. `defaults` are further `opts` that templates expect. */
export function describe(
  role: Role,
  file: string,
  settings: Settings,
  options: object,
  defaults: Dict,
): Omit<Loaded, 'unresolved'> {
  const places = { config_dir: dirname(file), conf_file: file };
  const opts: Dict = new Map([...defaults, ...settings.values]);
  for (const [key, value] of Object.entries({ ...options, ...places, __role: role })) {
    if (value !== undefined) opts.set(key, value);
  }
  const { warnings, refusals } = review(role, settings, opts);
  if (settings.isSet('environment') && str(settings.values.get('environment') ?? '') !== opts.get('saltenv')) {
    warnings.push(
      settings.locate(['environment'], 'environment is the old name of saltenv, which is set too and wins'),
    );
  }
  return { ...places, opts, warnings: [...settings.warnings, ...warnings], refusals };
}
