// A dry run cannot tell whether a state that runs every time would succeed, and a tree that does not render says nothing
// about any state. Neither may clear a failure of the last real run, so a record takes those over from the one before.
import { type Dict, str } from '@muster/values';
import type { DriftRow } from '../store/store.ts';
import { decodeMarks, type Entry, entryOf, type Head, stateReader } from './record.ts';

const NOTE = 'It failed in the last real highstate, and no run since could show that it is mended.';

function withNote(fields: Dict): Dict {
  const comment = str(fields.get('comment') ?? '');
  return comment.endsWith(NOTE) ? fields : fields.set('comment', `${comment}\n${NOTE}`.trimStart());
}

/** Gives a run's entries with the failures that it leaves standing at their front, and how many those are. */
export function withUnmended(
  { dry, error }: Pick<Head, 'dry' | 'error'>,
  found: readonly Entry[],
  before: (DriftRow & Pick<Head, 'unmended'>) | undefined,
): { entries: readonly Entry[]; unmended: number } {
  if (!dry && error === undefined)
    return { entries: found, unmended: found.filter(({ kind }) => kind === 'failed').length };
  if (!before?.unmended) return { entries: found, unmended: 0 };
  const byKey = new Map(found.map((entry) => [entry.key, entry]));
  const others = new Set(found);
  const stateAt = stateReader(before.states);
  const standing = decodeMarks(before.marks)
    .slice(0, before.unmended)
    .flatMap(({ key }, index): Entry[] => {
      const entry = byKey.get(key);
      if (error === undefined && (!entry || entry.kind === 'drifted')) return [];
      if (entry) others.delete(entry);
      return [entry?.kind === 'failed' ? entry : entryOf('failed', key, withNote(stateAt(index)))];
    });
  return { entries: [...standing, ...others], unmended: standing.length };
}
