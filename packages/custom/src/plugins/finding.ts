import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { type DataKind, type PluginKind, pluginFiles, SUPPORTED } from '@muster/config';
import type { Dict } from '@muster/values';
import { howToBorrow } from '../borrowing/advice.ts';
import type { Language } from '../language.ts';
import { type CustomCatalog, sourceOf } from '../manifest.ts';
import type { Plugin } from './rows.ts';

const moduleOf = (member: string): string => member.slice(0, member.lastIndexOf('.'));

const SALTS_FILE_NAMES: Readonly<Record<string, string>> = { log: 'log_beacon', syslog: 'syslog_return' };

/** As in Salt, a `disable_` list may name the file, whatever the module in it calls itself. */
export function isBarred(
  kind: PluginKind | DataKind,
  name: string,
  opts: Dict,
  file = SALTS_FILE_NAMES[name] ?? name,
): boolean {
  const barred = [opts.get(`disable_${kind}`) ?? []].flat();
  return barred.includes(name) || barred.includes(basename(file).replace(/\..*/s, ''));
}

/** Changes when a sync changes a file that code of this kind may import. */
export function revisionOf(catalog: CustomCatalog, kind: PluginKind | DataKind): string {
  if (catalog.entries(kind).length === 0) return '';
  const files = catalog.current().files.filter(({ path }) => path.startsWith(`${kind}/`) || path.startsWith('utils/'));
  const unloaded = catalog.entries(kind).filter(({ problem }) => problem !== undefined);
  return [...files.map(({ hash }) => hash), ...unloaded.map(({ file }) => file)].join();
}

/** The synced ones, and then those in the folders that the settings name, which win as in Salt. */
export function findPlugins(
  kind: PluginKind | DataKind,
  opts: Dict,
  catalog: CustomCatalog,
  languages: Language[],
): Plugin[] {
  const revision = revisionOf(catalog, kind);
  const synced = catalog.entries(kind).flatMap((entry) =>
    [...new Set(entry.members.map(({ name }) => moduleOf(name)))].map((name) => ({
      name,
      revision,
      source: sourceOf(catalog.root, entry),
      members: entry.members.filter((member) => moduleOf(member.name) === name),
    })),
  );
  const placed = pluginFiles(opts, kind).map(({ name, path }) => ({
    name,
    revision: `${revision} ${statSync(path, { throwIfNoEntry: false })?.mtimeMs}`,
    source: { kind, path, root: catalog.root },
    members: [],
  }));
  return [...synced, ...placed].flatMap((plugin) => {
    const language = languages.find((each) => each.handles(plugin.source.path));
    return language && !isBarred(kind, plugin.name, opts, plugin.source.path) ? [{ ...plugin, language }] : [];
  });
}

/** Why there is no plug-in of this name, if there is none. It loads nothing, so a daemon may ask. */
export function whyNoPlugin(kind: PluginKind, name: string, opts: Dict, catalog: CustomCatalog): string | undefined {
  if (isBarred(kind, name, opts)) return `it is barred by disable_${kind}`;
  const isThere =
    SUPPORTED[kind].includes(name) ||
    // Only the plug-in's own process can ask Salt.
    (kind === 'returners' && Boolean(opts.get('salt_python'))) ||
    catalog.entries(kind).some(({ members }) => members.some((member) => moduleOf(member.name) === name)) ||
    pluginFiles(opts, kind).some((file) => file.name === name);
  if (isThere) return undefined;
  const advice = kind === 'returners' && howToBorrow(kind, name);
  return (
    catalog.problemOf(kind, name) ??
    `there is no ${kind.slice(0, -1)} ${name}. One in _${kind} needs saltutil.sync_${kind} first${advice ? `. ${advice}` : ''}`
  );
}
