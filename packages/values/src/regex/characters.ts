import { once } from '../once.ts';

export type Range = readonly [low: number, high: number];
/** The letter of `\d`, `\s`, `\w` or of their opposites. */
export type Category = 'd' | 'D' | 's' | 'S' | 'w' | 'W';

const LAST_CASED_CODE_POINT = 0x1e943;

// Each is the inside of a class. Opposites are spelled out, since a class cannot hold a negated one.
const UNICODE_CATEGORIES: Readonly<Record<Category, string>> = {
  d: '\\p{Nd}',
  D: '\\P{Nd}',
  s: '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000',
  S:
    '\\x00-\\x08\\x0e-\\x1b!-\\x84\\x86-\\x9f\\xa1-\\u167f\\u1681-\\u1fff\\u200b-\\u2027\\u202a-\\u202e' +
    '\\u2030-\\u205e\\u2060-\\u2fff\\u3001-\\u{10ffff}',
  w: '\\p{L}\\p{N}_',
  W:
    '\\p{M}\\p{S}\\p{Z}\\p{C}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}' +
    '\\u203f\\u2040\\u2054\\ufe33\\ufe34\\ufe4d-\\ufe4f\\uff3f',
};

const ASCII_CATEGORIES: Readonly<Record<Category, string>> = {
  d: '0-9',
  D: '\\D',
  s: '\\t-\\r ',
  S: '\\x00-\\x08\\x0e-\\x1f!-\\u{10ffff}',
  w: '\\w',
  W: '\\W',
};

export function categorySource(category: Category, ascii: boolean): string {
  return (ascii ? ASCII_CATEGORIES : UNICODE_CATEGORIES)[category];
}

/** One character in a form that is literal anywhere in an expression with the `u` flag. */
function codePointSource(code: number): string {
  const character = String.fromCodePoint(code);
  return /[A-Za-z_]/.test(character) ? character : `\\u{${code.toString(16)}}`;
}

export function rangesSource(ranges: readonly Range[]): string {
  return ranges.map(([low, high]) => codePointSource(low) + (high > low ? `-${codePointSource(high)}` : '')).join('');
}

const casedCharacters = once(() => {
  let cased = '';
  for (let code = 0x41; code <= LAST_CASED_CODE_POINT; code++) {
    const character = String.fromCodePoint(code);
    if (character.toLowerCase() !== character || character.toUpperCase() !== character) cased += character;
  }
  return cased;
});

/** Adds the other cases of every letter, for when only a part of an expression ignores case. */
export function withOtherCases(ranges: readonly Range[], ascii: boolean): Range[] {
  const letters = ascii ? 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz' : casedCharacters();
  const inReach = ascii
    ? ranges.filter(([low]) => low < 0x80).map(([low, high]): Range => [low, Math.min(high, 0x7f)])
    : ranges;
  const others = letters.match(new RegExp(`[${rangesSource(inReach)}]`, 'giu')) ?? [];
  return [...ranges, ...others.map((letter): Range => [letter.codePointAt(0) ?? 0, letter.codePointAt(0) ?? 0])];
}
