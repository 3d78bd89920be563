import { ExecutionError } from '../errors.ts';

/** Splits a command as Python's `shlex.split` does: quotes and backslashes count, and nothing is expanded. */
export function splitWords(command: string): string[] {
  const piece = /([ \t\r\n]+)|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)|([^ \t\r\n'"\\]+)/sy;
  const words: string[] = [];
  let word: string | undefined;
  while (piece.lastIndex < command.length) {
    const position = piece.lastIndex;
    const match = piece.exec(command);
    if (!match) {
      const fault =
        command[position] === '\\' ? 'ends in a backslash' : `has a ${command[position]} that is not closed`;
      throw new ExecutionError(`the command ${fault}, at character ${position + 1}`);
    }
    const [, space, single, double, escaped, plain] = match;
    if (space === undefined) word = (word ?? '') + (single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}

export function quoteWord(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
