import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { replaceFile } from '@muster/host';
import type { CustomKind } from '@muster/runtime';
import { type Infer, t, toValue } from '@muster/values';
import type { CustomSource } from './language.ts';

const MANIFEST_VERSION = 1;

export const CUSTOM_KINDS = [
  'modules',
  'states',
  'grains',
  'runners',
  'beacons',
  'engines',
  'returners',
  'pillar',
  'sdb',
] as const;

export const memberFields = {
  name: t.string,
  summary: t.string,
  reacts: t.boolean.default(false),
  outputter: t.string.optional(),
  parameters: t.list(t.string).optional(),
};

const entry = t.record({
  kind: t.oneOf(CUSTOM_KINDS),
  /** The name of a file or a folder, in the folder of its kind. */
  file: t.string,
  members: t.list(t.record(memberFields)),
  problem: t.string.optional(),
  needsSalt: t.boolean.optional(),
});
export type ManifestEntry = Infer<typeof entry>;

const manifest = t.record({
  /** Every synced file, by its path from the root, with its SHA-256. */
  files: t.list(t.record({ path: t.string, hash: t.string })),
  entries: t.list(entry),
});
export type Manifest = Infer<typeof manifest>;

export function customRoot(config: Pick<MinionConfig, 'pki_dir' | 'cachedir' | 'sock_dir'>): string {
  return minionPaths(config).modulesDir;
}

const manifestFile = (root: string): string => join(root, 'manifest.json');

/** One that is damaged, or of another version, counts as empty. The next sync then writes it anew. */
export function readManifest(root: string): Manifest {
  try {
    const stored = JSON.parse(readFileSync(manifestFile(root), 'utf8'));
    if (stored.version === MANIFEST_VERSION) return manifest.read(toValue(stored));
  } catch {
    // Most minions have none.
  }
  return { files: [], entries: [] };
}

export function writeManifest(root: string, contents: Manifest): Promise<void> {
  return replaceFile(manifestFile(root), JSON.stringify({ version: MANIFEST_VERSION, ...contents }));
}

export function sourceOf(
  root: string,
  { kind, file, needsSalt }: Pick<ManifestEntry, 'kind' | 'file'> & { needsSalt?: boolean | undefined },
): CustomSource {
  return { kind, root, path: join(root, kind, file), needsSalt };
}

/** As its author knows it, such as `_modules/shop.ts`. */
export function treeNameOf({ kind, path }: CustomSource): string {
  return `_${kind}/${basename(path)}`;
}

/** What has been synced. It costs one `stat` to stay current, and loads no custom code, so a daemon may have one. */
export class CustomCatalog {
  #stamp = '';
  #manifest: Manifest = { files: [], entries: [] };

  constructor(readonly root: string) {}

  /** The same object for as long as nothing has been synced. */
  current(): Manifest {
    const stamp = this.#stampOfFile();
    if (stamp !== this.#stamp) [this.#stamp, this.#manifest] = [stamp, readManifest(this.root)];
    return this.#manifest;
  }

  entries(kind: CustomKind): ManifestEntry[] {
    return this.current().entries.filter((each) => each.kind === kind);
  }

  offers(kind: CustomKind, name: string): boolean {
    return this.entries(kind).some(({ members }) => members.some((member) => member.name === name));
  }

  /** Why the source that is named like the module of `name` offers nothing. */
  problemOf(kind: string, name: string): string | undefined {
    const stem = (text: string): string => text.replace(/\..*/s, '');
    const found = this.current().entries.find(
      (each) => each.kind === kind && each.problem !== undefined && stem(each.file) === stem(name),
    );
    return found && `_${kind}/${found.file} was not loaded: ${found.problem}`;
  }

  #stampOfFile(): string {
    try {
      const stats = statSync(manifestFile(this.root), { throwIfNoEntry: false });
      return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : '';
    } catch {
      // The cache is closed to an ordinary user, who may still run `salt-call --local`.
      return '';
    }
  }
}
