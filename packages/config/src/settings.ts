import { dirname, join, resolve } from 'node:path';
import { codeOf, type Dict, isDict, isList, mergeDeep, type Schema, SchemaError, type Value } from '@muster/values';
import { type ConfigFile, configError, readConfigFile } from './file.ts';
import { findPaths, withHome } from './find-paths.ts';
import { kind } from './kinds.ts';
import { hasReferences } from './secret-options.ts';

export type Role = 'master' | 'minion';

const MAX_INCLUDE_DEPTH = 16;

function holds(value: Value | undefined, path: readonly Value[]): boolean {
  const [step, ...rest] = path;
  if (value === undefined || step === undefined) return value !== undefined;
  return holds(isDict(value) ? value.get(step) : isList(value) ? value[Number(step)] : undefined, rest);
}

/** What the files and overrides say, before defaults, and where each says it. */
export class Settings {
  constructor(
    readonly values: Dict,
    /** Later files win. */
    private readonly files: readonly ConfigFile[] = [],
    private readonly overrides: Dict = new Map(),
    readonly warnings: readonly string[] = [],
  ) {}

  /** The file and line that set the value at `path`, unless it came from elsewhere. */
  placeOf(path: readonly Value[]): string | undefined {
    const [key = null] = path;
    if (this.overrides.has(key)) return undefined;
    const file =
      this.files.findLast(({ values }) => holds(values, path)) ?? this.files.findLast(({ values }) => values.has(key));
    return file && `${file.path}, line ${file.lineOf(path)}`;
  }

  /** Puts the place of `path` in front of a message about it. */
  locate(path: readonly Value[], message: string): string {
    const place = this.placeOf(path);
    return place === undefined ? message : `${place}: ${message}`;
  }

  /** Salt spells "not set" as None or as an empty string. */
  isSet(key: string): boolean {
    return (this.values.get(key) ?? '') !== '';
  }

  read<T>(key: string, schema: Schema<T>): T {
    try {
      return schema.readAt(key, this.isSet(key) ? this.values.get(key) : undefined);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const isFromSdb = hasReferences(this.values, key);
      // Such a value is likely a secret.
      const message = isFromSdb
        ? error.message.replace(/, not .*/s, ', which its value from sdb:// is not')
        : error.message;
      throw configError(this.locate(error.path, message), error);
    }
  }
}

/** Gathers a main file and all that it includes. */
class Reader {
  readonly files: ConfigFile[] = [];
  readonly warnings: string[] = [];

  constructor(private readonly skipsPrivate: boolean) {}

  /** Gives nothing for what is private, if that is to be skipped. */
  #reachable<T>(read: () => T[]): T[] {
    try {
      return read();
    } catch (error) {
      const isPrivate = [error, (error as Error).cause].some((each) => codeOf(each) === 'EACCES');
      if (isPrivate && this.skipsPrivate) return [];
      throw error;
    }
  }

  /** Files of one list are merged with each other at every depth, and the result replaces whole keys. */
  included(from: ConfigFile, key: string, fallback: string[], chain: readonly string[]): Dict {
    const own = new Settings(from.values, [from]);
    const isEmptied = from.values.get(key) === '';
    let merged: Dict = new Map();
    for (const pattern of isEmptied ? [] : own.read(key, kind.paths.default(fallback))) {
      const paths = this.#reachable(() => findPaths(dirname(from.path), withHome(pattern)));
      const files = paths.flatMap((path) => this.#reachable(() => [readConfigFile(path) ?? []].flat()));
      if (files.length === 0 && key === 'include') this.warnings.push(own.locate([key], `${pattern} matches no file`));
      for (const file of files) {
        if (chain.includes(file.path) || chain.length > MAX_INCLUDE_DEPTH) {
          throw configError(own.locate([key], `${key} leads in a circle: ${[...chain, file.path].join(' > ')}`));
        }
        this.files.push(file);
        const values = new Map([...file.values, ...this.included(file, 'include', [], [...chain, file.path])]);
        merged = mergeDeep(merged, values, { mergeLists: true });
      }
    }
    return merged;
  }
}

/** The given folder wins, then the variable that names this role's file, then `SALT_CONFIG_DIR`. */
export function mainFilePath(role: Role, configDir: string | undefined): string {
  const { SALT_CONFIG_DIR: folder, [`SALT_${role.toUpperCase()}_CONFIG`]: file } = process.env;
  return resolve(configDir ? join(configDir, role) : file || join(folder || '/etc/salt', role));
}

export function readSettings(
  role: Role,
  path: string,
  overrides: Dict = new Map(),
  { skipsPrivate = false } = {},
): Settings {
  const main = readConfigFile(path) ?? { path, values: new Map(), lineOf: () => undefined };
  const reader = new Reader(skipsPrivate);
  const values = new Map([
    ...main.values,
    ...reader.included(main, 'default_include', [`${role}.d/*.conf`], [path]),
    ...reader.included(main, 'include', [], [path]),
    ...overrides,
  ]);
  return new Settings(values, [main, ...reader.files], overrides, reader.warnings);
}
