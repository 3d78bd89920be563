import { globMatcher, isDict, isList, str, type Value } from '@muster/values';
import type { Chunk } from './chunks.ts';
import { isGlob } from './tree.ts';

/** One entry of a requisite. `module` may also be `sls`, or `id` for any module. */
export interface Reference {
  readonly module: string;
  readonly target: string;
}

export function referencesOf({ args }: Chunk, kind: string): Reference[] {
  const given = args.get(kind) ?? null;
  if (given === null) return [];
  const entries: readonly Value[] = isList(given)
    ? given
    : isDict(given)
      ? [...given].map((pair) => new Map([pair]))
      : [given];
  return entries.map((entry) => {
    const [module = 'id', target = ''] = isDict(entry) ? ([...entry][0] ?? []) : ['id', entry];
    return { module: str(module).replace(/\..*/s, ''), target: str(target) };
  });
}

export function describeReference({ module, target }: Reference): string {
  return `${module}: ${target}`;
}

function addTo(index: Map<string, Chunk[]>, key: string, chunk: Chunk): void {
  const chunks = index.get(key);
  if (!chunks) index.set(key, [chunk]);
  else if (chunks.at(-1) !== chunk) chunks.push(chunk);
}

/** Finds the chunks that a reference means. Equal references get the very same list, so work on it can be shared. */
export class ChunkIndex {
  readonly #byIdOrName = new Map<string, Chunk[]>();
  readonly #bySls = new Map<string, Chunk[]>();
  readonly #found = new Map<string, readonly Chunk[]>();
  readonly #positions = new Map<Chunk, number>();
  #sortedKeys: string[] | undefined;

  constructor(chunks: readonly Chunk[]) {
    for (const chunk of chunks) {
      this.#positions.set(chunk, this.#positions.size);
      addTo(this.#byIdOrName, chunk.id, chunk);
      addTo(this.#byIdOrName, str(chunk.name), chunk);
      if (chunk.sls !== undefined) addTo(this.#bySls, chunk.sls, chunk);
    }
  }

  find(reference: Reference): readonly Chunk[] {
    const key = describeReference(reference);
    const found = this.#found.get(key) ?? this.#search(reference);
    this.#found.set(key, found);
    return found;
  }

  #search({ module, target }: Reference): Chunk[] {
    const index = module === 'sls' ? this.#bySls : this.#byIdOrName;
    const candidates = module === 'sls' ? () => [...index.keys()] : () => this.#keysLike(target);
    // A command such as `[ -f x ]` is an ID that does not match itself as a pattern.
    const keys = isGlob(target) ? [target, ...candidates().filter(globMatcher(target))] : [target];
    return [...new Set(keys.flatMap((key) => index.get(key) ?? []))]
      .filter((chunk) => module === 'sls' || module === 'id' || chunk.module === module)
      .sort((a, b) => (this.#positions.get(a) ?? 0) - (this.#positions.get(b) ?? 0));
  }

  /** Those that begin as the pattern does, so that a pattern for each state does not make a run quadratic. */
  #keysLike(pattern: string): string[] {
    this.#sortedKeys ??= [...this.#byIdOrName.keys()].sort();
    const keys = this.#sortedKeys;
    const prefix = pattern.replace(/[*?[].*/s, '');
    let [start, end] = [0, keys.length];
    while (start < end) {
      const middle = (start + end) >>> 1;
      if ((keys[middle] ?? '') < prefix) start = middle + 1;
      else end = middle;
    }
    while (keys[end]?.startsWith(prefix)) end++;
    return keys.slice(start, end);
  }
}
