import { compare, compareText, type Dict, str, type Value } from '@muster/values';

const CONTROL_CHARACTERS = /[^\P{Cc}\t\n]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at each of these.
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/;

/** Keeps a minion from steering the terminal. ESC becomes `?`, as in Salt; other control characters are spelled out. */
export function printable(text: string): string {
  return text.replace(CONTROL_CHARACTERS, (character) =>
    character === '\x1b' ? '?' : `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** A value as people read it: bytes that hold UTF-8 count as text. */
function textOf(value: Value): string {
  if (!(value instanceof Uint8Array)) return str(value);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(value);
  } catch {
    return str(value);
  }
}

export function shown(value: Value): string {
  return printable(textOf(value));
}

/** Like Python's `splitlines`: empty text has no lines, and a final break adds none. */
export function shownLines(value: Value): string[] {
  const lines = textOf(value).split(LINE_BREAK);
  if (lines.at(-1) === '') lines.pop();
  return lines.map(printable);
}

/** Orders by key, and by the keys' spelling where their types cannot be compared. */
export function sortedEntries(data: Dict): [Value, Value][] {
  try {
    return [...data].sort(([left], [right]) => compare(left, right));
  } catch {
    return [...data].sort(([left], [right]) => compareText(str(left), str(right)));
  }
}

/** For a name, which must not pass for further lines of output. */
export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Fills lines of at most `width` with whole words. */
export function wrapWords(words: string | readonly string[], width: number): string[] {
  const lines: string[] = [];
  for (const word of typeof words === 'string' ? words.split(/\s+/).filter(Boolean) : words) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
