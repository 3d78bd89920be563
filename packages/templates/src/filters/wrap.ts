import { fail } from '../errors.ts';
import { asInteger, asText } from '../python/convert.ts';
import { type Datum, truth } from '../python/datum.ts';
import { unicodePattern } from '../python/string-methods.ts';
import { joined, lengthOf, splitLines, strip, substring } from '../python/text.ts';

const SPACE_EDGE = '(?<=[ \\t])(?![ \\t])|(?<![ \\t])(?=[ \\t])';
const LETTER = '[\\p{L}_]';
const WORD = '[\\p{L}\\p{N}_]';
const WORD_END = `[\\p{L}\\p{N}_!"'&.,?]`;
/** After a hyphen with two letters on each side, and on both sides of a dash written `--`. */
const HYPHEN_EDGE =
  `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})` +
  `|(?<=${WORD_END})(?=--+${WORD})|(?<=${WORD_END}--+)(?=${WORD})`;

interface Wrapping {
  readonly width: number;
  readonly breaksWords: boolean;
  readonly breaksAtHyphens: boolean;
}

/** How much of a piece that is too long for any line goes into the `room` that is left. */
function cutOf(piece: string, room: number, { breaksAtHyphens }: Wrapping): string {
  const start = substring(piece, 0, room);
  const hyphen = breaksAtHyphens ? start.lastIndexOf('-') : -1;
  return hyphen > 0 && /[^-]/.test(start.slice(0, hyphen)) ? start.slice(0, hyphen + 1) : start;
}

function wrapParagraph(text: string, wrapping: Wrapping): string[] {
  const { width, breaksWords, breaksAtHyphens } = wrapping;
  const edges = unicodePattern(breaksAtHyphens ? `${SPACE_EDGE}|${HYPHEN_EDGE}` : SPACE_EDGE);
  const lines: string[] = [];
  let line: string[] = [];
  let used = 0;
  let isFresh = true;
  const endLine = (): void => {
    if (strip(line.at(-1) ?? '') === '') line.pop();
    if (line.length > 0) lines.push(line.join(''));
    [line, used, isFresh] = [[], 0, true];
  };
  for (let piece of text.split(edges)) {
    while (piece !== '') {
      const isDropped = isFresh && lines.length > 0 && strip(piece) === '';
      isFresh = false;
      if (isDropped) break;
      const length = lengthOf(piece);
      if (used + length <= width || (length > width && !breaksWords && line.length === 0)) {
        line.push(piece);
        used += length;
        if (used > width) endLine();
        break;
      }
      if (length > width && breaksWords) {
        const cut = cutOf(piece, width - used, wrapping);
        line.push(cut);
        piece = piece.slice(cut.length);
      }
      endLine();
    }
  }
  endLine();
  return lines;
}

/** The `wordwrap` filter. Each line of the text is wrapped on its own. */
export function wordWrap(
  text: Datum,
  width: Datum = 79,
  breaksWords: Datum = true,
  lineEnd: Datum = null,
  breaksAtHyphens: Datum = true,
): string {
  const wrapping = {
    width: asInteger(width),
    breaksWords: truth(breaksWords),
    breaksAtHyphens: truth(breaksAtHyphens),
  };
  const paragraphs = splitLines(asText(text));
  if (wrapping.width <= 0 && paragraphs.length > 0) fail('the width must be at least 1');
  const separator = asText(lineEnd ?? '\n');
  return joined(
    paragraphs.map((paragraph) => joined(wrapParagraph(paragraph, wrapping), separator)),
    separator,
  );
}
