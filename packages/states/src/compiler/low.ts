import { globMatcher, isDict, str, type Value } from '@muster/values';
import { type Chunk, chunksOf, sortChunks } from './chunks.ts';
import { refuseIfAny } from './errors.ts';
import { applyExtensions } from './extend.ts';
import { type High, problemsOf } from './high.ts';
import { link } from './links.ts';

/** What the engine runs. */
export interface LowState {
  readonly chunks: readonly Chunk[];
  /** The names of the files that were read. */
  readonly files: ReadonlySet<string>;
}

function excluded(exclusions: readonly Value[], kind: 'id' | 'sls'): string[] {
  const values = exclusions.map((entry) => (isDict(entry) ? entry.get(kind) : kind === 'sls' ? entry : undefined));
  return values.filter((value) => value !== undefined).map(str);
}

/** The chunks as their own files declare them, with no `extend`, `exclude` or `_in` requisite applied. */
export function declaredChunks(high: High): Chunk[] {
  refuseIfAny(problemsOf(high));
  return sortChunks(chunksOf(high));
}

/** Uses `high` up. */
export function compileLow(high: High): LowState {
  const problems: string[] = [];
  const ids = new Set(excluded(high.exclusions, 'id'));
  const matchers = excluded(high.exclusions, 'sls').map(globMatcher);
  const isExcludedFile = (sls: string | undefined): boolean =>
    sls !== undefined && matchers.some((matches) => matches(sls));
  applyExtensions(high, isExcludedFile, problems);
  refuseIfAny([...problems, ...problemsOf(high)]);
  const chunks = link(chunksOf(high), ({ id, sls }) => ids.has(id) || isExcludedFile(sls), problems);
  refuseIfAny(problems);
  return { chunks: sortChunks(chunks), files: high.files };
}
