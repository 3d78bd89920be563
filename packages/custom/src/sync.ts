import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createFolders, hasLocalTrees } from '@muster/config';
import { replaceFile, withLock } from '@muster/host';
import { makePrivateFolder, removeFile } from '@muster/protocol';
import type { CustomKind, MinionRuntime } from '@muster/runtime';
import { type Dict, isList, messageOf, str } from '@muster/values';
import type { Description } from './language.ts';
import { customLanguages } from './languages.ts';
import {
  CUSTOM_KINDS,
  CustomCatalog,
  customRoot,
  type Manifest,
  type ManifestEntry,
  readManifest,
  sourceOf,
  writeManifest,
} from './manifest.ts';
import { revisionOf } from './plugins/finding.ts';

export type SyncedKind = CustomKind | 'utils';

export interface SyncRequest {
  readonly kinds: readonly SyncedKind[];
  /** Of files with the same name, that of the last environment is taken. */
  readonly environments: readonly string[];
  /** Names by kind, in place of the minion's options. */
  readonly whitelist?: Dict | undefined;
  readonly blacklist?: Dict | undefined;
}

/** Paths from the root, such as `modules/shop.ts`. */
export interface SyncResult {
  readonly written: readonly string[];
  readonly removed: readonly string[];
}

const SYNCED_FILE = /(?<!\.d)\.(py|[cm]?[jt]s|json)$/;

export const kindOf = (path: string): string => path.replace(/\/.*/s, '');

/** As Salt reports it, such as `modules.shop`. */
export const dottedName = (path: string): string => path.replace(/\.\w+$/, '').replaceAll('/', '.');

function isAllowed(path: string, whitelist: Dict, blacklist: Dict): boolean {
  const kind = kindOf(path);
  const lists = (names: Dict): boolean => {
    const listed = names.get(kind) ?? [];
    return (isList(listed) ? listed.map(str) : str(listed).split(',')).includes(
      dottedName(path.slice(kind.length + 1)),
    );
  };
  return (!whitelist.has(kind) || lists(whitelist)) && !lists(blacklist);
}

async function servedFiles({ config, services }: MinionRuntime, request: SyncRequest): Promise<Map<string, Buffer>> {
  // Only a machine that compiles pillars has a use for their sources.
  const kinds = request.kinds.filter((kind) => kind !== 'pillar' || hasLocalTrees(config));
  const { whitelist = config.extmod_whitelist, blacklist = config.extmod_blacklist } = request;
  const served = new Map<string, Buffer>();
  // An earlier state of this run may have written them.
  services.files.forget('_');
  for (const saltenv of request.environments) {
    for (const name of (await services.files.list(saltenv, '_')).files) {
      const path = name.slice(1);
      const isWanted = kinds.some((kind) => path.startsWith(`${kind}/`)) && SYNCED_FILE.test(path);
      const contents = isWanted && isAllowed(path, whitelist, blacklist) && (await services.files.read(name, saltenv));
      if (contents) served.set(path, contents);
    }
  }
  return served;
}

const hashOf = (contents: Buffer): string => createHash('sha256').update(contents).digest('hex');

function differences(
  root: string,
  { files }: Manifest,
  served: ReadonlyMap<string, Buffer>,
  cleaned: readonly string[],
): SyncResult {
  const known = new Map(files.map(({ path, hash }) => [path, hash]));
  const isHeld = (path: string, contents: Buffer): boolean =>
    known.get(path) === hashOf(contents) &&
    existsSync(join(root, path)) &&
    readFileSync(join(root, path)).equals(contents);
  return {
    written: [...served].flatMap(([path, contents]) => (isHeld(path, contents) ? [] : [path])).sort(),
    removed: [...known.keys()].filter((path) => cleaned.includes(kindOf(path)) && !served.has(path)),
  };
}

function remove(root: string, path: string): void {
  removeFile(join(root, path));
  // Python would still import an empty folder, as a package.
  for (let folder = dirname(join(root, path)); folder !== root && existsSync(folder); folder = dirname(folder)) {
    if (readdirSync(folder).length > 0) return;
    rmdirSync(folder);
  }
}

type Place = Pick<ManifestEntry, 'kind' | 'file'>;

function placesOf(files: Manifest['files']): Place[] {
  return CUSTOM_KINDS.flatMap((kind) => {
    const names = files.filter(({ path }) => kindOf(path) === kind).map(({ path }) => path.split('/')[1] ?? '');
    // A leading underscore marks a file that is only imported.
    return [...new Set(names)].filter((file) => !/^[._]/.test(file)).map((file) => ({ kind, file }));
  });
}

async function describe(runtime: MinionRuntime, root: string, places: readonly Place[]): Promise<ManifestEntry[]> {
  const entries: ManifestEntry[] = [];
  for (const language of customLanguages()) {
    const own = places.filter((place) => language.handles(sourceOf(root, place).path));
    if (own.length === 0) continue;
    const sources = own.map((place) => sourceOf(root, place));
    const descriptions = await language
      .describe(runtime, sources)
      .catch((error): Description[] => own.map(() => ({ members: [], problem: messageOf(error) })));
    own.forEach((place, position) => {
      const { members = [], problem, needsSalt } = descriptions[position] ?? {};
      if (problem !== undefined) runtime.log.info(`_${place.kind}/${place.file} was not loaded: ${problem}`);
      const stored = members.map((member) => ({ reacts: false, ...member, parameters: member.parameters?.slice() }));
      entries.push({ ...place, problem, needsSalt, members: stored });
    });
  }
  return entries;
}

/** Writes the manifest of `files`. `kept` are the entries that need no second look. */
async function catalogue(
  runtime: MinionRuntime,
  root: string,
  files: Manifest['files'],
  kept: readonly ManifestEntry[],
): Promise<void> {
  const isModule = ({ kind }: Place): boolean => kind === 'modules';
  const ordered = (...parts: (readonly ManifestEntry[])[]) => parts.flat().sort((a, b) => (a.file < b.file ? -1 : 1));
  const places = placesOf(files).filter(
    ({ kind, file }) => !kept.some((each) => each.kind === kind && each.file === file),
  );
  const [modulePlaces, otherPlaces] = [places.filter(isModule), places.filter((place) => !isModule(place))];
  const modules = await describe(runtime, root, modulePlaces);
  if (modules.length > 0 && otherPlaces.length > 0) {
    // A state may look for the functions that it needs. The old hashes stay, so a sync that dies here is done again.
    const before = readManifest(root);
    const others = before.entries.filter((entry) => !isModule(entry));
    await writeManifest(root, { files: before.files, entries: ordered(kept.filter(isModule), modules, others) });
    runtime.tables.custom?.reload();
  }
  await writeManifest(root, { files, entries: ordered(kept, modules, await describe(runtime, root, otherPlaces)) });
}

function exclusively<T>(root: string, work: () => Promise<T>): Promise<T> {
  makePrivateFolder(root);
  return withLock(join(root, 'lock'), work);
}

/** Makes the minion's copy match the file server, and this process's tables match the copy. */
export async function syncCustom(runtime: MinionRuntime, request: SyncRequest): Promise<SyncResult> {
  const root = customRoot(runtime.config);
  const served = await servedFiles(runtime, request);
  const cleaned = runtime.config.clean_dynamic_modules ? request.kinds : [];

  async function update(): Promise<SyncResult> {
    // Another job may have done the work while this one waited.
    const before = readManifest(root);
    const { written, removed } = differences(root, before, served, cleaned);
    const hashes = new Map(before.files.map(({ path, hash }) => [path, hash]));
    for (const path of removed) {
      remove(root, path);
      hashes.delete(path);
    }
    for (const [path, contents] of served) {
      if (!written.includes(path)) continue;
      createFolders(dirname(join(root, path)), 0o700);
      await replaceFile(join(root, path), contents, { mode: 0o600 });
      hashes.set(path, hashOf(contents));
    }
    const files = [...hashes].map(([path, hash]) => ({ path, hash }));
    // Any source may import the file that changed.
    const kept = written.length + removed.length > 0 ? [] : before.entries.filter(({ problem }) => !problem);
    await catalogue(runtime, root, files, kept);
    return { written, removed };
  }

  const manifest = readManifest(root);
  const found = differences(root, manifest, served, cleaned);
  // What a source lacked last time may have been installed since.
  const isCurrent = found.written.length + found.removed.length === 0 && !manifest.entries.some((each) => each.problem);
  const catalog = new CustomCatalog(root);
  const beacons = isCurrent ? '' : revisionOf(catalog, 'beacons');
  const result = isCurrent ? found : await exclusively(root, update);
  runtime.tables.custom?.reload();
  if (!isCurrent && beacons !== revisionOf(catalog, 'beacons')) await runtime.services.daemon.refreshAutomation();
  return result;
}

/** Asks every synced source again what it offers, which can depend on what is installed. */
export async function reloadCustom(runtime: MinionRuntime): Promise<void> {
  const root = customRoot(runtime.config);
  if (readManifest(root).files.length > 0) {
    await exclusively(root, () => catalogue(runtime, root, readManifest(root).files, []));
  }
  runtime.tables.custom?.reload();
}
