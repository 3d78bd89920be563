import { editDistance } from '@muster/values';

const MOST_SUGGESTIONS = 3;
const MOST_EDITS = 2;

/** The known names that `name` is most likely a slip for, best first. */
export function nearestNames(name: string, known: Iterable<string>): string[] {
  return [...known]
    .filter((candidate) => Math.abs(candidate.length - name.length) <= MOST_EDITS)
    .map((candidate) => ({ candidate, edits: editDistance(name, candidate) }))
    .filter(({ edits }) => edits <= MOST_EDITS)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MOST_SUGGESTIONS)
    .map(({ candidate }) => candidate);
}
