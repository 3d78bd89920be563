import { KEY_STATES, type KeyState } from '@muster/protocol';
import { invalid } from '../options/table.ts';

const STATES_BY_PREFIX: Record<string, readonly KeyState[]> = {
  all: KEY_STATES,
  acc: ['accepted'],
  pre: ['pending'],
  pen: ['pending'],
  un: ['pending'],
  rej: ['rejected'],
  den: ['denied'],
};

export function readKeyStates(word: string): readonly KeyState[] {
  const found = Object.entries(STATES_BY_PREFIX).find(([prefix]) => word.startsWith(prefix));
  return found?.[1] ?? invalid('accepted, unaccepted, rejected, denied or all');
}
