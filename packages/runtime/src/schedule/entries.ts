import { dirname, join } from 'node:path';
import { createFolders, type MinionConfig, minionPaths } from '@muster/config';
import { replaceFile, withLock } from '@muster/host';
import { readFileIfPresent } from '@muster/protocol';
import {
  type Dict,
  dict,
  dumpYaml,
  isDict,
  isList,
  MusterError,
  messageOf,
  parseYaml,
  t,
  type Value,
} from '@muster/values';

export type EntryKind = 'schedule' | 'beacons';

const VERSION = 1;

/** What has been changed at run time, on top of the configuration and the pillar. */
export interface Changes {
  /** None hides an entry of the configuration. */
  readonly entries: Dict;
  /** Entries that are switched on or off. Under `enabled`, all of them. */
  readonly switches: Dict;
  /** The names of changes that last only until the daemon starts again. */
  unsaved: Value[];
}

function pathOf({ config_dir }: MinionConfig, kind: EntryKind): string {
  return join(config_dir, 'muster', `${kind}.yaml`);
}

export function scheduleStatusFile(config: MinionConfig): string {
  return join(minionPaths(config).cacheDir, 'schedule-status');
}

export function readChanges(config: MinionConfig, kind: EntryKind): Changes {
  const path = pathOf(config, kind);
  const schema = t.record({
    version: t.int.default(VERSION),
    entries: t.dict.default(dict()),
    switches: t.dict.default(dict()),
    unsaved: t.list(t.any).default([]),
  });
  try {
    const { version, ...changes } = schema.read(parseYaml(readFileIfPresent(path) ?? '') ?? dict());
    if (version > VERSION) throw new Error('it was written by a later release of Muster');
    return changes;
  } catch (error) {
    throw new MusterError('INVALID_CONFIG', `${path} cannot be used: ${messageOf(error)}`);
  }
}

export function editChanges(config: MinionConfig, kind: EntryKind, edit: (changes: Changes) => void): Promise<void> {
  return withLock(join(minionPaths(config).cacheDir, `${kind}.lock`), async () => {
    const changes = readChanges(config, kind);
    edit(changes);
    createFolders(dirname(pathOf(config, kind)), 0o700);
    await replaceFile(pathOf(config, kind), dumpYaml(dict({ version: VERSION, ...changes }), { flow: false }), {
      createMode: 0o600,
    });
  });
}

export async function dropUnsaved(config: MinionConfig, kind: EntryKind): Promise<void> {
  if (readChanges(config, kind).unsaved.length === 0) return;
  await editChanges(config, kind, (changes) => {
    for (const name of changes.unsaved.splice(0))
      for (const table of [changes.entries, changes.switches]) table.delete(name);
  });
}

/** A job is a dictionary, and a beacon a list of them. */
function switched(entry: Value, enabled: Value): Value {
  if (isList(entry)) return [...entry.filter((item) => !(isDict(item) && item.has('enabled'))), dict({ enabled })];
  return isDict(entry) ? new Map(entry).set('enabled', enabled) : entry;
}

/** The entries in force: the pillar's, under the configuration's, under those changed at run time. */
export function configuredEntries(config: MinionConfig, pillar: Dict, kind: EntryKind): Dict {
  const { entries, switches } = readChanges(config, kind);
  const inPillar = pillar.get(kind);
  const own = [...new Map([...config[kind], ...entries])].filter(([, entry]) => entry !== null);
  const all: Dict = new Map([...(isDict(inPillar) ? inPillar : []), ...own]);
  for (const [name, enabled] of switches) {
    if (name === 'enabled') all.set(name, enabled);
    else if (all.has(name)) all.set(name, switched(all.get(name) ?? null, enabled));
  }
  return all;
}
