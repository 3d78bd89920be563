import type { BusEvent, Minion, PresenceChange } from '../server/answers.ts';
import { timeOfEvent } from './time.ts';

const REASONS: Record<string, string> = {
  connected: 'Connected',
  goodbye: 'Stopped cleanly',
  connection_closed: 'Connection closed',
  silence: 'Heartbeats unanswered',
  not_back: 'Not back after master restart',
  key_removed: 'Key removed',
};

export const STANDINGS = {
  present: { label: 'Present', tone: 'good' },
  lost: { label: 'Lost', tone: 'bad' },
  unseen: { label: 'Never seen', tone: 'idle' },
} as const;
export type Standing = keyof typeof STANDINGS;

export function standingOf({ present, since }: Minion): Standing {
  if (present) return 'present';
  return since === null ? 'unseen' : 'lost';
}

export const describeReason = (reason: string | null): string => (reason ? (REASONS[reason] ?? reason) : '');

export function changeIn(event: BusEvent): PresenceChange | undefined {
  if (!event.tag.startsWith('muster/presence/')) return undefined;
  const { id, change, reason } = event.data;
  return {
    id: String(id),
    change: change === 'new' ? 'new' : 'lost',
    reason: String(reason),
    time: timeOfEvent(event),
  };
}
