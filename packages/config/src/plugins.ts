// Where the settings name beacons, engines and returners, and where those are found apart from the state tree.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, isDict, isList, SchemaError, str, t, type Value } from '@muster/values';

/** The kinds of module that a setting names, and whose functions have fixed names. */
export type PluginKind = 'beacons' | 'engines' | 'returners';
/** The same for those that give data. */
export type DataKind = 'pillar' | 'sdb';

const PLUGIN_FOLDER_OPTIONS = {
  beacons: 'beacons_dirs',
  engines: 'engines_dirs',
  returners: 'returner_dirs',
  pillar: 'pillar_dirs',
  sdb: 'sdb_dirs',
};

/** The folder that Salt syncs to. Any other is one into which someone puts modules by hand. */
export function isSyncedFolder(value: Value): boolean {
  return /\/var\/cache\/salt\/(master|minion)\/extmods\/?$/.test(str(value));
}

export interface PluginFile {
  readonly name: string;
  readonly path: string;
}

export function pluginFilesIn(folder: string): PluginFile[] {
  let entries: string[];
  try {
    entries = readdirSync(folder).sort();
  } catch {
    // Whoever names a module that should be in it is told that there is none.
    return [];
  }
  return entries.flatMap((entry) => {
    const [, name, ending] = /^([^._][^.]*)(\.py|\.[cm]?[jt]s)?$/.exec(entry) ?? [];
    const path = join(folder, entry);
    return name !== undefined && (ending || existsSync(join(path, '__init__.py'))) ? [{ name, path }] : [];
  });
}

/** Those in `engines_dirs` and the like, and in a master's `extension_modules`. Of two with one name, the later counts. */
export function pluginFiles(opts: Dict, kind: PluginKind | DataKind): PluginFile[] {
  const extensions = str(opts.get('extension_modules') ?? '');
  const isByHand = opts.get('__role') === 'master' && extensions !== '' && !isSyncedFolder(extensions);
  const named = [opts.get(PLUGIN_FOLDER_OPTIONS[kind]) ?? []].flat().map(str);
  return [...(isByHand ? [join(extensions, kind)] : []), ...named.reverse()].flatMap(pluginFilesIn);
}

export interface EngineEntry {
  readonly name: string;
  /** Its `engine_module`, or else its name. */
  readonly module: string;
  readonly settings: Dict;
}

/** Salt takes a dictionary of engines, or a list of names and of dictionaries. */
export function engineEntries(given: Value | undefined): EngineEntry[] {
  const items = isList(given) ? given : [given ?? new Map()];
  return items
    .flatMap((item): [Value, Value][] => (isDict(item) ? [...item] : [[item, null]]))
    .map(([name, own]) => {
      if (typeof name !== 'string') throw new SchemaError('must be a list of engines, each a name with its settings');
      const settings = new Map(t.dict.default(new Map()).readAt(name, own));
      const module = str(settings.get('engine_module') ?? name);
      settings.delete('engine_module');
      return { name, module, settings };
    });
}

/** A name, names separated by commas, or a list of them. */
export function returnersIn(given: Value | undefined): string[] {
  const names = [given || []].flat().flatMap((each) => t.string.read(each).split(','));
  return [...new Set(names.map((name) => name.trim()))].filter(Boolean);
}
