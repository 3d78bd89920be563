/** A command line up to the cursor, without its quoting. Nothing in it is expanded. */
export interface Line {
  readonly before: readonly string[];
  /** The word under the cursor, which may be empty. */
  readonly current: string;
  readonly openQuote: string | undefined;
}

export function readLineSoFar(text: string): Line {
  const before: string[] = [];
  let current: string | undefined;
  let openQuote: string | undefined;
  let isEscaped = false;
  for (const character of text) {
    if (isEscaped) {
      current = (current ?? '') + character;
      isEscaped = false;
    } else if (character === openQuote) openQuote = undefined;
    else if (character === '\\' && openQuote !== "'") isEscaped = true;
    else if (!openQuote && /[ \t\n]/.test(character)) {
      if (current !== undefined) before.push(current);
      current = undefined;
    } else if (!openQuote && /['"]/.test(character)) {
      openQuote = character;
      current ??= '';
    } else current = (current ?? '') + character;
  }
  return { before, current: current ?? '', openQuote };
}

/**
 * What bash puts in place of `replaced`, the end of the line. It inserts the text as it is, so the text is quoted here.
 * Readline rewrites the quotes at both ends of it, so a word that would have to leave an open quote is not offered.
 */
export function forBash(words: readonly string[], text: string, replaced: string): string[] {
  const { current: kept, openQuote } = readLineSoFar(text.slice(0, text.length - replaced.length));
  const rests = words.map((word) => word.slice(kept.length));
  if (openQuote) return rests.filter((rest) => !(openQuote === "'" ? /'/ : /["$`\\!]/).test(rest));
  return rests.map((rest) => rest.replace(/[^\w.,:=@%+/\P{ASCII}-]/gu, '\\$&'));
}
