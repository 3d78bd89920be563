import { checkCharacters } from '../limits.ts';

const SURROGATE = /[\ud800-\udfff]/;
const WIDE_SPACE = /[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python breaks lines at these.
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/g;

/** Python's whitespace, which is not quite JavaScript's. */
export function isSpace(code: number): boolean {
  if (code <= 32) return code >= 28 || (code >= 9 && code <= 13);
  return code >= 0x85 && WIDE_SPACE.test(String.fromCharCode(code));
}

export function skipSpace(text: string, start: number): number {
  let index = start;
  while (isSpace(text.charCodeAt(index))) index++;
  return index;
}

export function stripEnd(text: string): string {
  let end = text.length;
  while (isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(0, end);
}

export function strip(text: string): string {
  return stripEnd(text.slice(skipSpace(text, 0)));
}

/** Something to index by code point, as Python does: the text itself when that comes to the same. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

export function lengthOf(text: string): number {
  return codePoints(text).length;
}

export function substring(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

export function repeated(text: string, count: number): string {
  if (count <= 0 || text === '') return '';
  checkCharacters(text.length * count);
  return text.repeat(count);
}

export function joined(parts: readonly string[], separator: string): string {
  checkCharacters(parts.reduce((total, part) => total + part.length + separator.length, -separator.length));
  return parts.join(separator);
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const { 0: end, index } of text.matchAll(LINE_BREAK)) {
    lines.push(text.slice(start, keepEnds ? index + end.length : index));
    start = index + end.length;
  }
  if (start < text.length) lines.push(text.slice(start));
  return lines;
}

/** Python's `replace`. A negative count replaces all. */
export function replaced(text: string, old: string, replacement: string, count = -1): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  if (count < 0 || count >= parts.length - 1) return joined(parts, replacement);
  return joined([...parts.slice(0, count), parts.slice(count).join(old)], replacement);
}

export function centered(text: string, width: number, fill = ' '): string {
  const room = width - lengthOf(text);
  const left = Math.floor(room / 2) + (room & width & 1);
  return room <= 0 ? text : repeated(fill, left) + text + repeated(fill, room - left);
}

export function capitalized(text: string): string {
  const [first = ''] = text;
  const [capital = '', ...more] = first.toUpperCase();
  return capital + more.join('').toLowerCase() + text.slice(first.length).toLowerCase();
}

export function escapeHtml(text: string): string {
  const names: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt' };
  return text.replace(/[&<>'"]/g, (character) => `&${names[character] ?? `#${character.charCodeAt(0)}`};`);
}
