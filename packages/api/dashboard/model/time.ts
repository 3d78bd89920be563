import type { BusEvent } from '../server/answers.ts';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
  ['s', 1],
] as const;

export const timeOfJid = (jid: string): string =>
  jid.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})\d*$/, '$1-$2-$3T$4:$5:$6.$7Z');

/** `_stamp` is UTC, in microseconds and without a zone. */
export function timeOfEvent({ data: { _stamp } }: BusEvent): string {
  return typeof _stamp === 'string' ? `${_stamp.slice(0, 23)}Z` : new Date().toISOString();
}

export function describeAge(ms: number): string {
  const seconds = ms / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit && seconds >= 5 ? `${Math.floor(seconds / unit[1])} ${unit[0]} ago` : 'just now';
}

export const describeDuration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
