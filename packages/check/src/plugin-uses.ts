// Finds the places that name a beacon, an engine, a returner, a pillar source or an sdb driver.
import {
  automationUses,
  engineEntries,
  type MasterConfig,
  type MinionConfig,
  type PluginUse,
  pillarUses,
  pluginUses,
  type Role,
  readSettings,
  sdbUses,
  vaultSettings,
} from '@muster/config';
import { builtinTables } from '@muster/modules';
import { readBeacon } from '@muster/runtime';
import { HOLE } from '@muster/templates';
import { type Dict, isDict, isList, repr, splitKeyword, str, type Value } from '@muster/values';
import { located } from './configuration.ts';
import type { Outline } from './outline.ts';
import type { Plugins, Use } from './plugins.ts';
import type { Place } from './report.ts';

/** `holder` has the settings that the use's path leads into. */
function withSettings({ kind, name, path }: PluginUse, holder: Dict, place: Place): Use {
  const [option = '', key = ''] = path;
  const given = holder.get(option);
  const own = (isList(given) ? given[Number(key)] : isDict(given) ? given.get(key) : null) ?? null;
  const checks = {
    beacons: () => void readBeacon(str(key), own, builtinTables().beacons()),
    engines() {
      for (const { module, settings } of engineEntries(isList(given) ? [own] : new Map([[key, own]])))
        builtinTables().engines().get(module)?.check?.(settings);
    },
    returners: undefined,
  };
  const checkBuiltin = HOLE.test(repr(own)) || /sdb:\/\//.test(repr(own)) ? undefined : checks[kind];
  return { kind, name, place, checkBuiltin, hook: option === 'event_return' ? option : undefined };
}

export function noteConfiguredPlugins(
  plugins: Plugins,
  role: Role,
  config: MasterConfig | MinionConfig,
  readsTrees: boolean,
): void {
  const { opts, conf_file, refusals } = config;
  const settings = readSettings(role, conf_file);
  const placeOf = (path: readonly Value[]): Place => located(settings.locate(path, ''), conf_file)[0];
  const sources = (readsTrees ? pillarUses(opts) : []).map(
    ({ name, path, argument }): Use => ({
      kind: 'pillar',
      name,
      place: placeOf(path),
      checkBuiltin: () => void builtinTables().externalPillars().get(name)?.check?.(argument),
    }),
  );
  const drivers = sdbUses(opts).map(
    ({ name, path, isSalts }): Use => ({
      kind: 'sdb',
      name,
      place: placeOf(path),
      isDoubtful: role === 'minion' && !isSalts && !repr(opts).includes(`sdb://${str(path[0] ?? null)}/`),
      // Beside trees, a faulty `vault` has been refused already.
      checkBuiltin: name === 'vault' && !(readsTrees && opts.has('vault')) ? () => void vaultSettings(opts) : undefined,
    }),
  );
  const uses = pluginUses(role, opts).map((use) => withSettings(use, opts, placeOf(use.path)));
  for (const use of [...uses, ...sources, ...drivers]) {
    const { file, line } = use.place;
    const isRefused = refusals.some(
      (text) => text.startsWith(`${file}, line ${line}:`) && text.includes(` ${use.name} is not`),
    );
    if (!isRefused) plugins.use(use);
  }
}

export function notePillarPlugins(plugins: Plugins, outline: Outline): void {
  const { data } = outline;
  for (const { name, path, isSalts } of isDict(data) ? sdbUses(data) : [])
    if (isSalts) plugins.use({ kind: 'sdb', name, place: outline.placeOf(path), isDoubtful: true });
  for (const use of isDict(data) ? automationUses(data) : []) {
    const found = withSettings(use, data as Dict, outline.placeOf(use.path));
    // Other pillar files may add to a beacon's settings, so they cannot be judged here.
    plugins.use({ ...found, checkBuiltin: undefined });
  }
}

/** A call as it is written: `name` is its first positional argument, unless it is given by name. */
export interface WrittenCall {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly kwargs: ReadonlyMap<Value, Value>;
  placeOf(argument: string): Place;
}

function noteReturners(plugins: Plugins, given: Value | undefined, place: Place): void {
  const names = [given || []].flat().flatMap((each) => (HOLE.test(str(each)) ? [str(each)] : str(each).split(',')));
  for (const name of names) if (name.trim()) plugins.use({ kind: 'returners', name: name.trim(), place });
}

/** For states and execution functions alike. */
export function noteCallPlugins(plugins: Plugins, { fun, args, kwargs, placeOf }: WrittenCall): void {
  if (/^schedule\.(present|add|modify)$/.test(fun)) noteReturners(plugins, kwargs.get('returner'), placeOf('returner'));
  if (/^salt\.(state|function)$/.test(fun)) noteReturners(plugins, kwargs.get('ret'), placeOf('ret'));
  if (!/^(beacon\.present|beacons\.(add|modify))$/.test(fun)) return;
  const parts = [kwargs.get('beacon_data') ?? args[1] ?? []].flat().filter(isDict);
  const module = [kwargs, ...parts].map((part) => part.get('beacon_module')).find(Boolean);
  const name = module ?? kwargs.get('name') ?? args[0];
  if (name !== undefined)
    plugins.use({ kind: 'beacons', name: str(name), place: placeOf(module ? 'beacon_module' : 'name') });
}

/** The settings of a reaction such as `local.beacons.add`. */
export function noteReactionPlugins(
  plugins: Plugins,
  fun: string,
  items: Value | undefined,
  placeOf: (...path: Value[]) => Place,
): void {
  const parts = isList(items) ? items : [];
  const settings: Dict = new Map(parts.filter(isDict).flatMap((part) => [...part]));
  const at = (key: string): Place =>
    placeOf(
      parts.findLastIndex((part) => isDict(part) && part.has(key)),
      key,
    );
  if (settings.has('ret')) noteReturners(plugins, settings.get('ret'), at('ret'));
  const words = [settings.get('arg') ?? [], settings.get('args') ?? []].flat();
  const pairs = words.map((word) => (typeof word === 'string' ? splitKeyword(word) : undefined));
  const named = [settings.get('kwarg') ?? [], settings.get('args') ?? []].flat().filter(isDict);
  const kwargs = new Map<Value, Value>([
    ...pairs.flatMap((pair) => (pair ? [pair] : [])),
    ...named.flatMap((part) => [...part]),
  ]);
  const args = words.filter((word, index) => !pairs[index] && !isDict(word));
  noteCallPlugins(plugins, { fun, args, kwargs, placeOf: () => placeOf() });
}
