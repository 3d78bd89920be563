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

export function describeSpan(ms: number): string {
  const [name, size] = UNITS.find(([, each]) => ms >= each * 1000) ?? ['s', 1];
  return `${Math.floor(ms / 1000 / size)} ${name}`;
}

export const describeAge = (ms: number): string => (ms < 5000 ? 'just now' : `${describeSpan(ms)} ago`);

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

export const describeExactly = (time: string | number): string => EXACT.format(new Date(time));
export const describeMinute = (time: string | number): string => MINUTE.format(new Date(time));

export const describeDuration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
