import { ExecutionError, endingOf, terminated, withEnding } from '@muster/host';
import { backupSuffix, bufferSize, count, flag, literalPattern, neverEmpty, regexFlags } from '@muster/runtime';
import { expandReplacement, type InferFields, matchesOf, pythonRegex, t } from '@muster/values';

/** In the order in which `file.replace` takes them by position. */
export const replaceParameters = {
  pattern: t.text.about("A regular expression of Python's."),
  repl: t.text.about('What replaces each match. \\1 and \\g<name> stand for groups.'),
  count: neverEmpty(count.default(0).about('How many matches to replace. With 0, all.')),
  flags: regexFlags,
  bufsize: bufferSize,
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  not_found_content: t.text.optional().about('The line to add when nothing matches. By default, repl.'),
  backup: backupSuffix,
};

export const backslashLiteral = flag.default(false).about('A backslash in repl is only a backslash.');

type Replacement = InferFields<typeof replaceParameters> & { readonly backslash_literal: boolean };

/** Turns offsets in the text without the CR of each CRLF into offsets in the text. They must come in rising order. */
function offsetsIn(text: string): (offset: number) => number {
  let [skipped, next] = [0, text.indexOf('\r\n')];
  return (offset) => {
    for (; next >= 0 && next < offset + skipped; next = text.indexOf('\r\n', next + 2)) skipped++;
    return offset + skipped;
  };
}

export function withReplacement(text: string, replacement: Replacement): string {
  const { pattern, repl, count, flags, append_if_not_found: appends, prepend_if_not_found: prepends } = replacement;
  if (appends && prepends) throw new ExecutionError('append_if_not_found and prepend_if_not_found exclude each other');
  const ending = endingOf(text);
  const plain = text.replaceAll('\r\n', '\n');
  // Unless the pattern speaks of CR, it sees CRLF as one line break. Otherwise `.*` would take the CR, and `$` stop after it.
  const seesCr = /\r|\\(r|x0d|u000d|015)/i.test(pattern);
  const placeOf = seesCr ? (offset: number) => offset : offsetsIn(text);
  let [result, end, replaced] = ['', 0, 0];
  for (const match of matchesOf(pythonRegex(pattern, { ...flags, global: true }), seesCr ? text : plain)) {
    const expanded = replacement.backslash_literal ? repl : expandReplacement(repl, match);
    const [start, stop] = [placeOf(match.index), placeOf(match.index + match[0].length)];
    if (expanded === match[0]) result += text.slice(end, stop);
    else result += text.slice(end, start) + (seesCr ? expanded : withEnding(expanded, ending));
    end = stop;
    if (++replaced === count) break;
  }
  if (replaced > 0 || !(appends || prepends)) return result + text.slice(end);
  const line = replacement.not_found_content || repl;
  // The pattern need not match what an earlier run added.
  const literal = literalPattern(line.replaceAll('\r\n', '\n'));
  if (pythonRegex(`^${literal}$`, { ignoreCase: flags.ignoreCase, multiline: true }).test(plain)) return text;
  const added = withEnding(line, ending) + ending;
  return appends ? terminated(text) + added : added + text;
}
