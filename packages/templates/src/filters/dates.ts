import { fail } from '../errors.ts';
import { asNumber, asText } from '../python/convert.ts';
import { type Datum, unmarked } from '../python/datum.ts';
import { entryOf, type Natives, native } from '../python/native.ts';
import { parseDecimal } from '../python/numbers.ts';

const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday';
const MONTHS = 'January February March April May June July August September October November December';
const DAY_MS = 86_400_000;
const ISO_DATE = /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+]\d\d:\d\d)?)?$/;

function dayOfYear(date: Date): number {
  return (Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) - Date.UTC(date.getFullYear(), 0, 0)) / DAY_MS;
}

function daysSinceMonday(date: Date): number {
  return (date.getDay() + 6) % 7;
}

/** An ISO week belongs to the year of its Thursday. */
function thursdayOf(date: Date): Date {
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + 3 - daysSinceMonday(date));
}

const NUMBERS: Readonly<Record<string, readonly [read: (date: Date) => number, width: number, fill?: ' ']>> = {
  Y: [(date) => date.getFullYear(), 1],
  y: [(date) => date.getFullYear() % 100, 2],
  C: [(date) => Math.floor(date.getFullYear() / 100), 2],
  m: [(date) => date.getMonth() + 1, 2],
  d: [(date) => date.getDate(), 2],
  e: [(date) => date.getDate(), 2, ' '],
  j: [dayOfYear, 3],
  H: [(date) => date.getHours(), 2],
  k: [(date) => date.getHours(), 2, ' '],
  I: [(date) => date.getHours() % 12 || 12, 2],
  l: [(date) => date.getHours() % 12 || 12, 2, ' '],
  M: [(date) => date.getMinutes(), 2],
  S: [(date) => date.getSeconds(), 2],
  s: [(date) => Math.floor(date.getTime() / 1000), 1],
  u: [(date) => daysSinceMonday(date) + 1, 1],
  w: [(date) => date.getDay(), 1],
  U: [(date) => Math.floor((dayOfYear(date) + 6 - date.getDay()) / 7), 2],
  W: [(date) => Math.floor((dayOfYear(date) + 6 - daysSinceMonday(date)) / 7), 2],
  V: [(date) => Math.ceil(dayOfYear(thursdayOf(date)) / 7), 2],
  G: [(date) => thursdayOf(date).getFullYear(), 1],
  g: [(date) => thursdayOf(date).getFullYear() % 100, 2],
};

/** Directives that stand for other text, as in the C locale. Salt's times have no zone, so `%z` and `%Z` are empty. */
const SHORTHANDS: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  x: '%m/%d/%y',
  F: '%Y-%m-%d',
  T: '%H:%M:%S',
  X: '%H:%M:%S',
  R: '%H:%M',
  r: '%I:%M:%S %p',
  h: '%b',
  n: '\n',
  t: '\t',
  z: '',
  Z: '',
  '%': '%',
};

function wordFor(letter: string, date: Date): string | undefined {
  if (letter === 'p' || letter === 'P') return (letter === 'p' ? ['AM', 'PM'] : ['am', 'pm'])[+(date.getHours() >= 12)];
  if (letter === 'a' || letter === 'A') return DAYS.split(' ')[date.getDay()]?.slice(0, letter === 'a' ? 3 : 9);
  if (letter === 'b' || letter === 'B') return MONTHS.split(' ')[date.getMonth()]?.slice(0, letter === 'b' ? 3 : 9);
  return undefined;
}

function formatted(format: string, microseconds: number): string {
  const date = new Date(Math.floor(microseconds / 1000));
  if (Number.isNaN(date.getTime())) fail('the date is not valid');
  return format.replace(/%([-_0^]?)([A-Za-z%])/g, (whole, flag: string, letter: string) => {
    if (letter === 'f') return String(microseconds - Math.floor(microseconds / 1e6) * 1e6).padStart(6, '0');
    const [read, width = 0, fill = '0'] = entryOf(NUMBERS, letter) ?? [];
    if (read)
      return String(read(date)).padStart(flag === '-' ? 0 : width, flag === '_' ? ' ' : flag === '0' ? '0' : fill);
    const shorthand = entryOf(SHORTHANDS, letter);
    const text = shorthand === undefined ? (wordFor(letter, date) ?? whole) : formatted(shorthand, microseconds);
    return flag === '^' ? text.toUpperCase() : text;
  });
}

/** Python's `strftime`, in local time. */
export function strftime(format: string, seconds: number): string {
  return formatted(format, Math.round(seconds * 1e6));
}

function secondsOf(datum: Datum): number {
  const value = unmarked(datum);
  if (value === null || value === 'now') return Date.now() / 1000;
  if (typeof value !== 'string') return asNumber(value);
  const [, year, month, day, time = '00:00', zone = ''] = ISO_DATE.exec(value) ?? [];
  if (year !== undefined) return Date.parse(`${year}-${month}-${day}T${time}${zone}`) / 1000;
  return parseDecimal(value) ?? fail('a date is None, seconds since 1970, or written as 2021-03-04 12:30:00');
}

const formatDate = native('date format?', (date, format = '%Y-%m-%d') => strftime(asText(format), secondsOf(date)));

export const DATE_FILTERS: Natives = { strftime: formatDate, date_format: formatDate };
