import type { Page } from './page.ts';
import { scalarKind } from './scalars.ts';

export interface TextPlace {
  /** The column at which further lines start. */
  readonly indent: number;
  readonly inFlow: boolean;
  /** A key that has its colon on the same line, and so cannot be folded. */
  readonly isKey: boolean;
  readonly allowUnicode: boolean;
}

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
// U+2028 and U+2029 are line breaks in YAML 1.1 and not in 1.2. Only an escape reads the same in both.
const NEEDS_ESCAPE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NEEDS_ESCAPE_IN_ASCII = /[^\n -~]/;
const SPACE_BESIDE_BREAK = / \n|\n /;
const NEVER_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $/;
const NOT_PLAIN_IN_FLOW = /[,?[\]{}:]/;
const ESCAPE_LETTERS: Readonly<Record<number, string>> = {
  0: '0',
  7: 'a',
  8: 'b',
  9: 't',
  10: 'n',
  11: 'v',
  12: 'f',
  13: 'r',
  27: 'e',
  34: '"',
  92: '\\',
  133: 'N',
  160: '_',
  8232: 'L',
  8233: 'P',
};

function needsEscape(text: string, allowUnicode: boolean): boolean {
  return (allowUnicode ? NEEDS_ESCAPE : NEEDS_ESCAPE_IN_ASCII).test(text);
}

function escaped(character: string, allowUnicode: boolean): string {
  if (!/["\\\n]/.test(character) && !needsEscape(character, allowUnicode)) return character;
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${ESCAPE_LETTERS[code] ?? letter + code.toString(16).toUpperCase().padStart(width, '0')}`;
}

/** Plain and single-quoted text: a lone space may become a line break, and a real break is written twice. */
function writeFolded(page: Page, text: string, { indent, isKey }: TextPlace): void {
  for (const { 0: run, index } of text.matchAll(/ +|\n+|[^ \n]+/g)) {
    if (run.startsWith('\n')) {
      for (let count = 0; count <= run.length; count++) page.lineBreak();
      page.moveTo(indent);
    } else if (run === ' ' && !isKey && page.isPastWidth && index > 0 && index < text.length - 1) page.moveTo(indent);
    else page.append(run);
  }
}

/** A text as a scalar on one line. */
export function doubleQuoted(text: string): string {
  return `"${text.replace(/[^ !#-[\]-~]/gu, (one) => escaped(one, true))}"`;
}

export function writeDoubleQuoted(page: Page, text: string, { indent, isKey, allowUnicode }: TextPlace): void {
  page.token('"');
  for (const { 0: run, index } of text.matchAll(/ +|[^ ]+/g)) {
    if (!run.startsWith(' ')) page.append(run.replace(/[^!#-[\]-~]/gu, (one) => escaped(one, allowUnicode)));
    else if (!isKey && page.isPastWidth && index > 0 && index < text.length - 1) {
      page.moveTo(indent);
      // The break stands for one space. A backslash keeps the others from being read as indentation.
      if (run.length > 1) page.append(`\\${run.slice(1)}`);
    } else page.append(run);
  }
  page.append('"');
}

/** Writes a string in the lightest style that reads back as the same string. */
export function writeText(page: Page, text: string, place: TextPlace): void {
  if (needsEscape(text, place.allowUnicode) || SPACE_BESIDE_BREAK.test(text)) {
    writeDoubleQuoted(page, text, place);
    return;
  }
  const looksLikeSyntax = NEVER_PLAIN.test(text) || (place.inFlow && NOT_PLAIN_IN_FLOW.test(text));
  const isPlain = !looksLikeSyntax && !LINE_BREAK.test(text) && scalarKind(text) === 'str';
  page.token(isPlain ? '' : "'");
  writeFolded(page, isPlain ? text : text.replaceAll("'", "''"), place);
  if (!isPlain) page.append("'");
}
