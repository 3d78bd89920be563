import { expandReplacement, type InferFields, matchesOf, pythonRegex, t } from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { count, flag, unused } from '../../parameters.ts';
import { backupSuffix } from '../parameters.ts';
import { literalPattern, regexFlags } from '../regex.ts';
import { endingOf, terminated } from '../text.ts';

/** In the order in which `file.replace` takes them by position. */
export const replaceParameters = {
  pattern: t.text.about("A regular expression of Python's."),
  repl: t.text.about('What replaces each match. \\1 and \\g<name> stand for groups.'),
  count: count.default(0).about('How many matches to replace. With 0, all.'),
  flags: regexFlags,
  bufsize: unused,
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  not_found_content: t.text.optional().about('The line to add when nothing matches. By default, repl.'),
  backup: backupSuffix,
};

export const backslashLiteral = flag.default(false).about('A backslash in repl is only a backslash.');

type Replacement = InferFields<typeof replaceParameters> & { readonly backslash_literal: boolean };

export function withReplacement(text: string, replacement: Replacement): string {
  const { pattern, repl, count, flags, append_if_not_found: appends, prepend_if_not_found: prepends } = replacement;
  if (appends && prepends) throw new ExecutionError('append_if_not_found and prepend_if_not_found exclude each other');
  let [result, end, replaced] = ['', 0, 0];
  for (const match of matchesOf(pythonRegex(pattern, { ...flags, global: true }), text)) {
    result += text.slice(end, match.index) + (replacement.backslash_literal ? repl : expandReplacement(repl, match));
    end = match.index + match[0].length;
    if (++replaced === count) break;
  }
  if (replaced > 0 || !(appends || prepends)) return result + text.slice(end);
  const line = replacement.not_found_content || repl;
  // The pattern need not match what an earlier run added.
  const asLine = pythonRegex(`^${literalPattern(line)}\\r?$`, { ignoreCase: flags.ignoreCase, multiline: true });
  if (asLine.test(text)) return text;
  return appends ? terminated(text) + line + endingOf(text) : line + endingOf(text) + text;
}
