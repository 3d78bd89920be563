/** A result that has just arrived may not have been read yet, however full the store is. */
export const MIN_AGE_MS = 5000;

/** The SQL condition for a row of `jobs` in which nothing has happened since a time, and nothing is still to come. */
export function isQuietSince(time: string): string {
  return `created_at < ${time} AND NOT EXISTS (
    SELECT 1 FROM outcomes WHERE outcomes.jid = jobs.jid AND (
      at >= ${time} OR outcome IN ('sent', 'running', 'held') OR (settled = 0 AND created_at + deliver_within >= ${time})))`;
}
