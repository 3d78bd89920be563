import type { Key } from '../server/answers.ts';

export const KEY_ACTIONS = { accept: 'Accept', reject: 'Reject', delete: 'Delete' };
export type KeyAction = keyof typeof KEY_ACTIONS;

interface Group {
  readonly label: string;
  readonly tone: string;
  readonly hint: string;
  /** Each action, with its warning. All are confirmed, since the list can shift under the pointer. */
  readonly actions: Partial<Record<KeyAction, string>>;
}

export const KEY_GROUPS: Record<Key['state'], Group> = {
  pending: {
    label: 'Pending',
    tone: 'warn',
    hint: 'Compare a fingerprint with “salt-call --local key.finger” on the machine before you accept it.',
    actions: {
      accept: 'The holder of this key will be able to take jobs and read its pillar.',
      reject: 'The minion is refused until this key is accepted or deleted.',
      delete: 'If the minion is still running, it will ask to join again.',
    },
  },
  accepted: {
    label: 'Accepted',
    tone: 'good',
    hint: 'These minions can take jobs and read their pillar.',
    actions: {
      reject: 'The minion is disconnected at once, and refused until this key is accepted or deleted.',
      delete: 'The minion is disconnected at once. If it is still running, it will ask to join again.',
    },
  },
  rejected: {
    label: 'Rejected',
    tone: 'bad',
    hint: 'These minions are refused.',
    actions: {
      accept: 'This key was rejected. Its holder will be able to take jobs and read its pillar.',
      delete: 'The minion will be able to ask to join again.',
    },
  },
  denied: {
    label: 'Denied',
    tone: 'idle',
    hint: 'These keys came under an id that already has another key.',
    actions: {
      accept: 'This key replaces the one that the id has now, and its holder can read that pillar.',
      delete: 'The other key of this id stays as it is.',
    },
  },
};
export const KEY_STATES = Object.keys(KEY_GROUPS) as Key['state'][];

export const isRoutine = (state: Key['state'], action: KeyAction): boolean =>
  state === 'pending' && action === 'accept';

/** A key that is swapped in under an id is another key. */
export const identityOf = ({ id, fingerprint }: Key): string => `${id} ${fingerprint}`;
