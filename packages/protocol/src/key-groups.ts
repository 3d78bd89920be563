import { compareText, type Dict, globMatch } from '@muster/values';
import { KEY_STATES, type KeyEntry, type KeyState } from './control.ts';

/** Salt's names, which are those of its key folders. */
export const KEY_GROUPS: Record<KeyState, string> = {
  accepted: 'minions',
  pending: 'minions_pre',
  rejected: 'minions_rejected',
  denied: 'minions_denied',
};

/** `patterns` is a glob, or several with commas between them. */
export function matchesAny(patterns: string, id: string): boolean {
  return patterns.split(',').some((pattern) => globMatch(pattern, id));
}

function entriesIn(entries: readonly KeyEntry[], state: KeyState): KeyEntry[] {
  return entries.filter((entry) => entry.state === state).sort((left, right) => compareText(left.id, right.id));
}

function statesOf(entries: readonly KeyEntry[]): KeyState[] {
  return KEY_STATES.filter((state) => entries.some((entry) => entry.state === state));
}

/** By default, groups without a key are left out. */
export function idsByGroup(entries: readonly KeyEntry[], states: readonly KeyState[] = statesOf(entries)): Dict {
  return new Map(states.map((state) => [KEY_GROUPS[state], entriesIn(entries, state).map(({ id }) => id)]));
}

export function detailsByGroup(entries: readonly KeyEntry[], detailOf: (pem: string) => string): Dict {
  return new Map(
    statesOf(entries).map((state) => [
      KEY_GROUPS[state],
      new Map(entriesIn(entries, state).map(({ id, pem }) => [id, detailOf(pem)])),
    ]),
  );
}
