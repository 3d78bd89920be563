import { posix } from 'node:path';
import { fail } from '../errors.ts';
import { asInteger, asText, textOf } from '../python/convert.ts';
import { type Datum, Markup, sizeOf, truth, tupleOf } from '../python/datum.ts';
import { type Native, type Natives, native } from '../python/native.ts';
import { OPERATORS } from '../python/operators.ts';
import { stripped, unicodePattern } from '../python/string-methods.ts';
import { capitalized, centered, joined, lengthOf, repeated, replaced, splitLines, substring } from '../python/text.ts';
import { wordWrap } from './wrap.ts';

/** A filter from text to text. It takes any value as its text, and keeps escaped text marked as such. */
function onText(parameters: string, change: (text: string, ...args: Datum[]) => string): Native {
  return native(`value ${parameters}`, (value, ...args) => {
    const text = change(textOf(value), ...args);
    return value instanceof Markup ? new Markup(text) : text;
  });
}

function indent(text: string, width: Datum = 4, first: Datum = false, blank: Datum = false, oldFirst?: Datum): string {
  const margin = typeof width === 'string' ? width : repeated(' ', asInteger(width));
  const isIndented = (line: string, index: number): boolean =>
    index === 0 ? truth(oldFirst ?? first) : line !== '' || truth(blank);
  return joined(
    splitLines(`${text}\n`).map((line, index) => (isIndented(line, index) ? margin + line : line)),
    '\n',
  );
}

function truncate(
  value: Datum,
  length: Datum = 255,
  cutsWords: Datum = false,
  end: Datum = '...',
  leeway: Datum = null,
): Datum {
  const room = asInteger(length) - lengthOf(asText(end));
  if (room < 0 || asInteger(leeway ?? 5) < 0)
    fail('truncate needs a length that fits its ending, and no negative leeway');
  if ((sizeOf(value) ?? Infinity) <= asInteger(length) + asInteger(leeway ?? 5)) return value;
  const start = substring(asText(value), 0, room);
  return (truth(cutsWords) || !start.includes(' ') ? start : start.slice(0, start.lastIndexOf(' '))) + asText(end);
}

function titled(text: string): string {
  return text.replace(/[^-\s({[<]+/g, (word) => substring(word, 0, 1).toUpperCase() + substring(word, 1).toLowerCase());
}

function shellQuoted(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

/** A word starts at a capital that follows a small letter, or that a small letter follows. */
function snakeCased(text: string): string {
  return text
    .replace(unicodePattern('(?<=\\p{Ll})(?=\\p{Lu})|(?<=[\\s\\S])(?=\\p{Lu}\\p{Ll})', 'g'), '_')
    .toLowerCase();
}

export const TEXT_FILTERS: Natives = {
  string: onText('', (text) => text),
  upper: onText('', (text) => text.toUpperCase()),
  lower: onText('', (text) => text.toLowerCase()),
  capitalize: onText('', capitalized),
  title: native('value', (value) => titled(textOf(value))),
  trim: onText('chars?', (text, characters = null) => stripped(text, characters, 'both')),
  center: onText('width?', (text, width = 80) => centered(text, asInteger(width))),
  indent: onText('width? first? blank? indentfirst?', indent),
  replace: native('value old new count?', (value, old, replacement, count = null) =>
    replaced(textOf(value), textOf(old), textOf(replacement), asInteger(count ?? -1)),
  ),
  truncate: native('value length? killwords? end? leeway?', truncate),
  wordwrap: native('s width? break_long_words? wrapstring? break_on_hyphens?', wordWrap),
  wordcount: native('value', (value) => textOf(value).match(unicodePattern('[\\p{L}\\p{N}_]+', 'g'))?.length ?? 0),
  format([value = null, ...args], keywords) {
    if (args.length > 0 && keywords.size > 0) fail('format takes either positional or named values');
    return OPERATORS['%'](
      value instanceof Markup ? value : textOf(value),
      keywords.size > 0 ? new Map(keywords) : tupleOf(args),
    );
  },
  quote: native('txt', (value) => shellQuoted(value === null ? '' : textOf(value))),
  skip: native('data', () => ''),
  // Unlike Python's own join, a later part that starts with a slash does not discard those before it.
  path_join: (parts) => posix.join(...parts.map(asText)).replace(/(?<=.)\/$/, ''),
  contains_whitespace: native('text', (text) => /\s/.test(asText(text))),
  to_snake_case: native('camel_input', (text) => snakeCased(asText(text))),
  to_camelcase: native('snake_input uppercamel?', (text, startsUpper = false) =>
    asText(text)
      .split('_')
      .map((word, index) => (index > 0 || truth(startsUpper) ? capitalized(word) : word))
      .join(''),
  ),
};
