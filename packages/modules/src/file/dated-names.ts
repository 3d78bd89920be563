import { ExecutionError } from '@muster/host';
import { literalPattern } from '@muster/runtime';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');
const short = (names: string[]): string[] => names.map((name) => name.slice(0, 3));

/** What each directive of Python's strptime matches. The longer alternatives come first. */
const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: '\\d{4}',
  y: '\\d\\d',
  m: '1[0-2]|0?[1-9]',
  d: '3[01]|[12]\\d|[0 ]?[1-9]',
  j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0{0,2}[1-9]',
  H: '2[0-3]|[01]?\\d',
  I: '1[0-2]|0?[1-9]',
  M: '[0-5]?\\d',
  S: '[0-5]?\\d',
  f: '\\d{1,6}',
  p: 'am|pm',
  B: MONTHS.join('|'),
  b: short(MONTHS).join('|'),
  A: DAYS.join('|'),
  a: short(DAYS).join('|'),
  Z: 'utc|gmt',
};

function timeOf(found: Record<string, string | undefined>): number | undefined {
  const { Y, y, m, d = 1, j, H = 0, I, M = 0, S = 0, f = 0, p, B, b = B } = found;
  const year = y ? Number(y) + (Number(y) < 69 ? 2000 : 1900) : Number(Y ?? 1900);
  const month = b ? short(MONTHS).indexOf(b.slice(0, 3).toLowerCase()) : Number(m ?? 1) - 1;
  const hour = I ? (Number(I) % 12) + (p?.toLowerCase() === 'pm' ? 12 : 0) : Number(H);
  const time = new Date(Date.UTC(year, j ? 0 : month, Number(j ?? d), hour, Number(M), Number(S)));
  // A day that the month lacks would roll over into the next one.
  const isReal = time.getUTCFullYear() === year && (j !== undefined || time.getUTCMonth() === month);
  return isReal ? time.getTime() + Number(`0.${f}`) * 1000 : undefined;
}

/** Reads the time in a name as strptime does, in milliseconds as if it were in UTC. Nothing if the name does not fit. */
export function timeReader(format: string): (name: string) => number | undefined {
  const seen = new Set<string>();
  const pattern = format.replace(/%(.?)|\s+|[^%\s]+/gs, (text, letter: string | undefined) => {
    if (letter === undefined) return text.trim() ? literalPattern(text) : '\\s+';
    if (letter === '%') return letter;
    if (!DIRECTIVES[letter]) throw new ExecutionError(`${text} is not supported in strptime_format`);
    if (seen.has(letter)) throw new ExecutionError(`strptime_format has ${text} twice`);
    seen.add(letter);
    return `(?<${letter}>${DIRECTIVES[letter]})`;
  });
  const matcher = new RegExp(`^${pattern}`, 'i');
  return (name) => {
    // Like strptime, this takes the first way to match, and does not look for another that uses up the name.
    const found = matcher.exec(name);
    return found?.groups && found[0] === name ? timeOf(found.groups) : undefined;
  };
}
