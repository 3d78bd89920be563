import type { FunctionCall } from '@muster/protocol';
import { MusterError, readWords } from '@muster/values';

export function readCall(fun: string, words: readonly string[], noParse?: readonly string[]): FunctionCall {
  return { fun, arg: readWords(words, noParse), words: [...words] };
}

/** Where separators stand alone in the right number, those inside a word are part of it. */
function splitArguments(words: readonly string[], separator: string, functions: number): string[][] {
  const standAlone = words.filter((word) => word === separator).length === functions - 1;
  const groups: string[][] = [[]];
  for (const word of words) {
    const isSplit = standAlone ? word === separator : word.includes(separator);
    (isSplit ? word.split(separator) : [word]).forEach((piece, index) => {
      if (index > 0) groups.push([]);
      if (piece !== '' || !isSplit) groups.at(-1)?.push(piece);
    });
  }
  return groups;
}

/** Reads `fun args`, or `fun1,fun2 args1 , args2`. */
export function readCalls(
  names: string,
  words: readonly string[],
  { separator = ',', noParse }: { readonly separator?: string; readonly noParse?: readonly string[] } = {},
): { calls: FunctionCall[]; multi: boolean } {
  const functions = names.split(',');
  if (functions.length === 1) return { calls: [readCall(names, words, noParse)], multi: false };
  const groups = splitArguments(words, separator, functions.length);
  if (groups.length !== functions.length) {
    throw new MusterError(
      'INCOMPLETE_COMMAND',
      `${functions.length} functions need ${functions.length} groups of arguments, not ${groups.length}. ` +
        `Put '${separator}' between the groups, even empty ones.`,
    );
  }
  return { calls: functions.map((fun, index) => readCall(fun, groups[index] ?? [], noParse)), multi: true };
}
