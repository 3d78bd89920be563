import type { Chunk } from '../compiler/chunks.ts';
import { type ChunkIndex, type Reference, referencesOf } from '../compiler/references.ts';

export interface Listening {
  /** Each state that is to react, with the states that it heard change. */
  readonly triggered: Map<Chunk, Set<Chunk>>;
  readonly dangling: Reference[];
}

/** Works out the `listen` and `listen_in` of the states that ran. */
export function listening(
  chunks: Iterable<Chunk>,
  index: ChunkIndex,
  hasChanged: (chunk: Chunk) => boolean,
): Listening {
  const triggered = new Map<Chunk, Set<Chunk>>();
  const dangling: Reference[] = [];
  const hear = (listener: Chunk, source: Chunk): void => {
    triggered.set(listener, (triggered.get(listener) ?? new Set<Chunk>()).add(source));
  };
  const find = (reference: Reference): readonly Chunk[] => {
    const found = index.find(reference);
    if (found.length === 0) dangling.push(reference);
    return found;
  };
  for (const chunk of chunks) {
    for (const source of referencesOf(chunk, 'listen').flatMap(find)) if (hasChanged(source)) hear(chunk, source);
    if (hasChanged(chunk)) for (const listener of referencesOf(chunk, 'listen_in').flatMap(find)) hear(listener, chunk);
  }
  return { triggered, dangling };
}
