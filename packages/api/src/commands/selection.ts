import { createHash } from 'node:crypto';

/** Stands for the minions that a preview showed, so that a job can be refused if its target selects others by then. */
export function selectionOf(minions: readonly string[]): string {
  return createHash('sha256')
    .update(JSON.stringify([...minions].sort()))
    .digest('base64url');
}
