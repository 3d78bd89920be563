import { decodeAs, encodeAs } from '@muster/values';
import { fail } from '../errors.ts';
import { asInteger, asText } from './convert.ts';
import { type Datum, isMapping, isTuple, listOf, truth, tupleOf } from './datum.ts';
import { valueAt } from './equality.ts';
import { characterOf } from './format-spec.ts';
import { type Method, type Methods, method } from './native.ts';
import {
  capitalized,
  centered,
  isSpace,
  joined,
  lengthOf,
  repeated,
  replaced,
  skipSpace,
  splitLines,
  stripEnd,
  substring,
} from './text.ts';

const unicodePatterns = new Map<string, RegExp>();

/** Compiled on first use: V8 looks up Unicode properties as soon as it parses a file that has them in a literal. */
export function unicodePattern(source: string, flags = ''): RegExp {
  const pattern = unicodePatterns.get(source + flags) ?? new RegExp(source, `u${flags}`);
  unicodePatterns.set(source + flags, pattern);
  return pattern;
}

export function stripped(text: string, characters: Datum, sides: 'start' | 'end' | 'both'): string {
  if (characters === null) {
    const rest = sides === 'end' ? text : text.slice(skipSpace(text, 0));
    return sides === 'start' ? rest : stripEnd(rest);
  }
  const unwanted = new Set(asText(characters));
  const all = Array.from(text);
  const isKept = (character: string): boolean => !unwanted.has(character);
  const start = sides === 'end' ? 0 : all.findIndex(isKept);
  return start < 0 ? '' : all.slice(start, sides === 'start' ? undefined : all.findLastIndex(isKept) + 1).join('');
}

function separatorOf(value: Datum): string {
  return asText(value) || fail('the separator must not be empty');
}

function split(text: string, separator: Datum, limit: number): string[] {
  if (separator !== null) {
    const parts = text.split(separatorOf(separator));
    return limit < 0 || limit >= parts.length
      ? parts
      : [...parts.slice(0, limit), parts.slice(limit).join(asText(separator))];
  }
  const words: string[] = [];
  for (let start = skipSpace(text, 0); start < text.length; ) {
    let end = words.length === limit ? text.length : start;
    while (end < text.length && !isSpace(text.charCodeAt(end))) end++;
    words.push(text.slice(start, end));
    start = skipSpace(text, end);
  }
  return words;
}

function backwards(text: string): string {
  return Array.from(text).reverse().join('');
}

/** The part that `start` and `end` pick and where it begins, or nothing if they pick less than nothing. */
function windowOf(text: string, start: Datum, end: Datum): [string, number] | undefined {
  if (start === null && end === null) return [text, 0];
  const length = lengthOf(text);
  const place = (bound: number): number => (bound < 0 ? Math.max(bound + length, 0) : bound);
  const [from, to] = [place(asInteger(start ?? 0)), Math.min(place(asInteger(end ?? length)), length)];
  return from > to ? undefined : [substring(text, from, to), from];
}

function finder(direction: 'indexOf' | 'lastIndexOf', mustFind: boolean): Method<string> {
  return method('sub start? end?', (text, sub, start = null, end = null) => {
    const wanted = asText(sub);
    const [part, offset = 0] = windowOf(text, start, end) ?? [];
    const index = part?.[direction](wanted) ?? -1;
    if (part !== undefined && index >= 0) return offset + lengthOf(part.slice(0, index));
    return mustFind ? fail('the substring is not in the string') : -1;
  });
}

function affixTest(test: 'startsWith' | 'endsWith'): Method<string> {
  return method('affix start? end?', (text, affix, start = null, end = null) => {
    const part = windowOf(text, start, end)?.[0];
    return (isTuple(affix) ? (affix as Datum[]) : [affix]).some(
      (one) => (part ?? '')[test](asText(one)) && part !== undefined,
    );
  });
}

function partitioner(direction: 'indexOf' | 'lastIndexOf'): Method<string> {
  return method('sep', (text, sep) => {
    const separator = separatorOf(sep);
    const index = text[direction](separator);
    if (index < 0) return tupleOf(direction === 'indexOf' ? [text, '', ''] : ['', '', text]);
    return tupleOf([text.slice(0, index), separator, text.slice(index + separator.length)]);
  });
}

function padder(pad: (text: string, width: number, fill: string) => string): Method<string> {
  return method('width fillchar?', (text, width, fill = ' ') =>
    lengthOf(asText(fill)) === 1 ? pad(text, asInteger(width), asText(fill)) : fail('the fill must be one character'),
  );
}

function matching(source: string): Method<string> {
  return method('', (text) => unicodePattern(source).test(text));
}

export function hasOnlyCase(text: string, letterCase: 'Lowercase' | 'Uppercase'): boolean {
  const other = letterCase === 'Lowercase' ? 'Uppercase' : 'Lowercase';
  return unicodePattern(`\\p{${letterCase}}`).test(text) && !unicodePattern(`[\\p{${other}}\\p{Lt}]`).test(text);
}

function titled(text: string): string {
  return text.replace(unicodePattern('\\p{Cased}+', 'g'), capitalized);
}

function withTabsExpanded(text: string, size: number): string {
  let column = 0;
  const expand = (part: string): string => {
    const shown = part === '\t' ? repeated(' ', size > 0 ? size - (column % size) : 0) : part;
    column = part === '\n' || part === '\r' ? 0 : column + lengthOf(shown);
    return shown;
  };
  return joined(text.split(/([\t\r\n])/).map(expand), '');
}

export function encoded(text: string, name: Datum, errors: Datum): Uint8Array {
  return encodeAs(text, asText(name), asText(errors));
}

export const BYTES_METHODS: Methods<Uint8Array> = {
  hex: method('', (bytes) => Buffer.from(bytes).toString('hex')),
  decode: method('encoding? errors?', (bytes, name = 'utf8', errors = 'strict') =>
    decodeAs(bytes, asText(name), asText(errors)),
  ),
};

export const STRING_METHODS: Methods<string> = {
  split: method('sep? maxsplit?', (text, sep = null, limit = -1) => split(text, sep, asInteger(limit))),
  rsplit: method('sep? maxsplit?', (text, sep = null, limit = -1) =>
    split(backwards(text), sep === null ? null : backwards(asText(sep)), asInteger(limit))
      .map(backwards)
      .reverse(),
  ),
  splitlines: method('keepends?', (text, keepEnds = false) => splitLines(text, truth(keepEnds))),
  partition: partitioner('indexOf'),
  rpartition: partitioner('lastIndexOf'),
  join: method('iterable', (text, items) => joined(listOf(items).map(asText), text)),
  strip: method('chars?', (text, characters = null) => stripped(text, characters, 'both')),
  lstrip: method('chars?', (text, characters = null) => stripped(text, characters, 'start')),
  rstrip: method('chars?', (text, characters = null) => stripped(text, characters, 'end')),
  removeprefix: method('prefix', (text, prefix) =>
    text.startsWith(asText(prefix)) ? text.slice(asText(prefix).length) : text,
  ),
  removesuffix: method('suffix', (text, suffix) =>
    text.endsWith(asText(suffix)) ? text.slice(0, text.length - asText(suffix).length) : text,
  ),
  replace: method('old new count?', (text, old, replacement, count = -1) =>
    replaced(text, asText(old), asText(replacement), asInteger(count)),
  ),
  startswith: affixTest('startsWith'),
  endswith: affixTest('endsWith'),
  find: finder('indexOf', false),
  rfind: finder('lastIndexOf', false),
  index: finder('indexOf', true),
  rindex: finder('lastIndexOf', true),
  count: method('sub start? end?', (text, sub, start = null, end = null) => {
    const wanted = asText(sub);
    const part = windowOf(text, start, end)?.[0];
    if (part === undefined) return 0;
    return wanted === '' ? lengthOf(part) + 1 : part.split(wanted).length - 1;
  }),
  lower: method('', (text) => text.toLowerCase()),
  upper: method('', (text) => text.toUpperCase()),
  casefold: method('', (text) => text.toUpperCase().toLowerCase().replaceAll('ς', 'σ')),
  capitalize: method('', capitalized),
  title: method('', titled),
  swapcase: method('', (text) =>
    text.replace(/[\s\S]/gu, (one) => (one === one.toLowerCase() ? one.toUpperCase() : one.toLowerCase())),
  ),
  center: padder(centered),
  ljust: padder((text, width, fill) => text + repeated(fill, width - lengthOf(text))),
  rjust: padder((text, width, fill) => repeated(fill, width - lengthOf(text)) + text),
  zfill: method('width', (text, width) =>
    text.replace(/^[-+]?/, (sign) => sign + repeated('0', asInteger(width) - lengthOf(text))),
  ),
  expandtabs: method('tabsize?', (text, size = 8) => withTabsExpanded(text, asInteger(size))),
  encode: method('encoding? errors?', (text, encoding = 'utf8', errors = 'strict') => encoded(text, encoding, errors)),
  maketrans: method('x y? z?', (_, from, to = '', dropped = '') => {
    const codeOf = (key: Datum): Datum => (typeof key === 'string' ? (key.codePointAt(0) ?? 0) : key);
    if (isMapping(from)) return new Map(Array.from(from, ([key, item]) => [codeOf(key), item]));
    const [keys, codes] = [Array.from(asText(from), codeOf), Array.from(asText(to), codeOf)];
    if (keys.length !== codes.length) fail('the two strings must have the same length');
    return new Map([...keys, ...Array.from(asText(dropped), codeOf)].map((key, index) => [key, codes[index] ?? null]));
  }),
  translate: method('table', (text, table) => {
    const translate = (character: string): string => {
      const found = isMapping(table) ? valueAt(table, character.codePointAt(0) ?? 0) : fail('the table must be a dict');
      return found === undefined ? character : typeof found === 'number' ? characterOf(found) : asText(found ?? '');
    };
    return joined(Array.from(text, translate), '');
  }),
  isalpha: matching('^\\p{L}+$'),
  isalnum: matching('^[\\p{L}\\p{N}]+$'),
  isdecimal: matching('^\\p{Nd}+$'),
  isdigit: matching('^[\\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$'),
  isnumeric: matching('^\\p{N}+$'),
  isascii: matching('^\\p{ASCII}*$'),
  isidentifier: matching('^[\\p{XID_Start}_]\\p{XID_Continue}*$'),
  isprintable: matching('^(?: |[^\\p{C}\\p{Z}])*$'),
  isspace: method('', (text) => text !== '' && skipSpace(text, 0) === text.length),
  islower: method('', (text) => hasOnlyCase(text, 'Lowercase')),
  isupper: method('', (text) => hasOnlyCase(text, 'Uppercase')),
  istitle: method('', (text) => unicodePattern('\\p{Cased}').test(text) && titled(text) === text),
};
