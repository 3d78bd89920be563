import type { Notice } from '../notices.ts';
import type { Write } from '../store.ts';

/** What can be written to a store that several masters share. */
export type SharedWrite =
  | Write
  /** Counts for each minion only if the epoch in which it was decided still lasts. */
  | { op: 'asHolder'; write: Write; epochs: ReadonlyMap<string, number> }
  | { op: 'claim'; id: string; instance: string }
  | { op: 'adopt'; whose: 'orphans' | 'inherited' }
  | { op: 'release' }
  | { op: 'tell'; notice: Notice };

/** The last number given out for each of the ordered tables. */
export interface Counters {
  notice: number;
  event: number;
  outcome: number;
  history: number;
}
