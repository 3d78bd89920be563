// An engine does not give a definition back as it got it: it adds defaults, respells values, and drops what the kernel
// lacks. So the minion notes a digest of each field that it asked for. Without the note, as for a container that Salt
// made, a comparison goes by the engine's report alone.
import { createHash } from 'node:crypto';
import { StoredDict } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { compareText, dict, isDict, str } from '@muster/values';
import type { Json, JsonObject } from './engine.ts';

/** By field. */
export type Differences = Record<string, { old: Json; new: Json }>;

const FILE = 'docker-definitions';

/** The one spelling of a value: keys are sorted, and all that is empty, zero or false is left out. */
export function spelling(value: Json | undefined): string {
  if (!value) return '';
  if (typeof value !== 'object') return JSON.stringify(value);
  const members = Array.isArray(value)
    ? value.map((item) => spelling(item) || JSON.stringify(item))
    : Object.entries(value)
        .flatMap(([key, member]) => (spelling(member) ? [`${JSON.stringify(key)}:${spelling(member)}`] : []))
        .sort(compareText);
  return members.length > 0 ? `[${members}]` : '';
}

/** The spelling of a list whose order means nothing. */
export function sorted(items: readonly Json[]): string[] {
  return [...new Set(items.map(spelling))].sort(compareText);
}

function digestOf(value: Json | undefined): string {
  return spelling(value) && createHash('sha256').update(spelling(value)).digest('base64url');
}

/** What was asked for when a container or a network was made. */
export class Asked {
  constructor(private readonly digests: ReadonlyMap<string, string>) {}

  get fields(): string[] {
    return [...this.digests.keys()];
  }

  was(field: string, value: Json | undefined): boolean {
    return (this.digests.get(field) ?? '') === digestOf(value);
  }
}

/** `key` is a kind and a name. `identity` tells the thing from an earlier or later one of that name. */
export function recalled({ config }: Observer, key: string, identity: string): Asked | undefined {
  const record = new StoredDict(config, FILE).read().get(key);
  const fields = isDict(record) && record.get('identity') === identity && record.get('fields');
  return isDict(fields)
    ? new Asked(new Map([...fields].map(([field, digest]) => [str(field), str(digest)])))
    : undefined;
}

export async function remember(
  { config }: MinionRuntime,
  key: string,
  identity: string,
  asked: JsonObject,
): Promise<void> {
  const fields = new Map(Object.entries(asked).map(([field, value]) => [field, digestOf(value)]));
  await new StoredDict(config, FILE).edit((records) => records.set(key, dict({ identity, fields })));
}

export async function forget({ config }: MinionRuntime, key: string): Promise<void> {
  const stored = new StoredDict(config, FILE);
  if (stored.read().has(key)) await stored.edit((records) => records.delete(key));
}
