import { MusterError } from '../errors.ts';

const ESCAPE = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[1-3][0-7]{2})|(\d\d?)|([\s\S])|$)/g;
/** The escapes that Python's texts and replacement patterns share. */
export const CONTROL_LETTERS: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};

function invalid(problem: string): never {
  throw new MusterError('INVALID_REGEX', problem);
}

function groupText(match: RegExpExecArray, name: string): string {
  const isNumber = /^\d+$/.test(name);
  if (isNumber ? Number(name) >= match.length : !(name in (match.groups ?? {})))
    invalid(`the pattern has no group ${name}`);
  return (isNumber ? match[Number(name)] : match.groups?.[name]) ?? '';
}

/** Fills in a replacement of Python's `re`, with its `\1`, `\g<name>` and `\n`. */
export function expandReplacement(replacement: string, match: RegExpExecArray): string {
  return replacement.replace(ESCAPE, (whole, name?: string, octal?: string, number?: string, other = '') => {
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
    const group = name ?? number;
    if (group !== undefined) return groupText(match, group);
    return (
      CONTROL_LETTERS[other] ??
      (/^[a-z]?$/i.test(other) ? invalid(`the escape ${whole} is not valid in a replacement`) : whole)
    );
  });
}

/** Every match of a global expression. `matchAll` would make a copy of it, which is costly to compile. */
export function* matchesOf(regex: RegExp, text: string): Generator<RegExpExecArray> {
  regex.lastIndex = 0;
  for (let match = regex.exec(text); match; match = regex.exec(text)) {
    if (match[0] === '') regex.lastIndex += (text.codePointAt(regex.lastIndex) ?? 0) > 0xffff ? 2 : 1;
    yield match;
  }
}
