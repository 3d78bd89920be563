import { isList, type Value } from '@muster/values';
import { INVERTIBLE_REQUISITES, LINKS } from '../keywords.ts';
import type { Chunk } from './chunks.ts';
import { placeOf } from './errors.ts';
import { ChunkIndex, describeReference, type Reference, referencesOf } from './references.ts';

/** Collects requisites to add, and writes each list once. */
class Additions {
  readonly #pending = new Map<Chunk, Map<string, Map<string, Value>>>();

  add(target: Chunk, kind: string, { module, id }: Chunk): void {
    const kinds = this.#pending.get(target) ?? new Map<string, Map<string, Value>>();
    const entries = kinds.get(kind) ?? new Map<string, Value>();
    this.#pending.set(target, kinds.set(kind, entries.set(`${module} ${id}`, new Map([[module, id]]))));
  }

  write(): void {
    for (const [{ args }, kinds] of this.#pending) {
      for (const [kind, entries] of kinds) {
        const present = args.get(kind) ?? [];
        args.set(kind, [...(isList(present) ? present : [present]), ...entries.values()]);
      }
    }
    this.#pending.clear();
  }
}

/** Here an ID hides the states that merely have it as their name, and all of an ID's `names` are meant. */
function targetsOf(index: ChunkIndex, reference: Reference): readonly Chunk[] {
  const found = index.find(reference);
  const byId = reference.module === 'sls' ? [] : found.filter(({ id }) => id === reference.target);
  return byId.length > 0 ? byId : found;
}

function copyUsedArguments(chunks: readonly Chunk[], index: ChunkIndex): void {
  const copies: [to: Chunk, args: [string, Value][]][] = [];
  for (const chunk of chunks) {
    for (const reference of referencesOf(chunk, 'use')) {
      for (const model of targetsOf(index, reference)) copies.push([chunk, [...model.args]]);
    }
    for (const reference of referencesOf(chunk, 'use_in')) {
      for (const user of targetsOf(index, reference)) copies.push([user, [...chunk.args]]);
    }
  }
  // Backwards, because of several models the last one counts.
  for (const [{ args }, model] of copies.reverse()) {
    for (const [name, value] of model)
      if (!args.has(name) && (!LINKS.has(name) || name.startsWith('listen'))) args.set(name, value);
  }
}

/** Turns each `_in` requisite around and applies `use`. An excluded state may be named, and adds nothing itself. */
export function link(chunks: readonly Chunk[], isExcluded: (chunk: Chunk) => boolean, problems: string[]): Chunk[] {
  const index = new ChunkIndex(chunks);
  const kept = chunks.filter((chunk) => !isExcluded(chunk));
  const additions = new Additions();
  for (const chunk of kept) {
    for (const kind of INVERTIBLE_REQUISITES) {
      for (const reference of referencesOf(chunk, `${kind}_in`)) {
        const targets = targetsOf(index, reference);
        for (const target of targets) additions.add(target, kind, chunk);
        if (targets.length > 0 || ['sls', 'id'].includes(reference.module)) continue;
        problems.push(
          `The ${kind}_in of ${placeOf(chunk)} names a state that is not in this run: ${describeReference(reference)}`,
        );
      }
    }
  }
  additions.write();
  for (const chunk of kept) {
    for (const reference of referencesOf(chunk, 'prereq')) {
      for (const target of targetsOf(index, reference)) additions.add(target, 'prerequired', chunk);
    }
  }
  additions.write();
  copyUsedArguments(chunks, index);
  return kept;
}
