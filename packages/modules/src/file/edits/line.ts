import { ExecutionError, endingOf, linesOf, terminated, withEnding, withoutEnding } from '@muster/host';
import { blankable, flag, optionalText, showChanges } from '@muster/runtime';
import { type InferFields, pythonRegex, RegexError, t } from '@muster/values';

const MODES = ['ensure', 'replace', 'delete', 'insert'] as const;

/** In the order in which `file.line` takes them by position. */
export const lineParameters = {
  content: t.text.optional(),
  match: optionalText.about('A regular expression or a part of the line to replace or delete. By default, content.'),
  mode: t.text.refined(`one of ${MODES.join(', ')}`, (text) => MODES.find((mode) => mode === text.toLowerCase())),
  location: blankable(t.oneOf(['start', 'end'])).about('Where insert puts the line, in place of before and after.'),
  before: optionalText.about('A regular expression or a part of the one line that the content must precede.'),
  after: optionalText.about('A regular expression or a part of the one line that the content must follow.'),
  show_changes: showChanges,
  backup: flag.default(false).about('Keeps the old file, with the date and time added to its name.'),
  quiet: flag.default(false).about('A file that does not exist is no error.'),
  indent: flag.default(true).about('Indents the content as its neighbour is.'),
};

type LineEdit = InferFields<typeof lineParameters>;

/** Such as `.2026-01-05-09-30-00`. */
export function datedSuffix(now = new Date()): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return `.${local.toISOString().slice(0, 19).replace(/\D/g, '-')}`;
}

function matcherOf(pattern: string): (line: string) => boolean {
  let regex: RegExp | undefined;
  try {
    regex = pythonRegex(pattern);
  } catch (error) {
    if (!(error instanceof RegexError)) throw error;
  }
  return (line) => line.includes(pattern) || (regex?.test(line) ?? false);
}

function onlyMatch(
  lines: readonly string[],
  argument: string,
  pattern: string | undefined,
  isContent: (index: number) => boolean,
): number | undefined {
  if (pattern === undefined) return undefined;
  const matches = matcherOf(pattern);
  const places = lines.flatMap((line, index) => (matches(line) ? [index] : []));
  // The pattern may match what an earlier run added, too.
  const anchors = places.length > 1 ? places.filter((index) => !isContent(index)) : places;
  if (anchors.length === 1) return anchors[0];
  throw new ExecutionError(`${argument} must match one line, but ${pattern} matches ${places.length}`);
}

/** Where the content goes, how many lines it replaces, and the line whose indentation it takes. */
interface Splice {
  readonly at: number;
  readonly removes?: number;
  readonly model: number | undefined;
}

function insertion(lines: readonly string[], content: string, edit: LineEdit): Splice | undefined {
  const wanted = content
    .trim()
    .split('\n')
    .map((line) => line.trim());
  const isAt = (start: number): boolean => wanted.every((line, offset) => lines[start + offset]?.trim() === line);
  const endsAt = (end: number): boolean => isAt(end - wanted.length);
  if (edit.mode === 'insert' && edit.location === 'start') return isAt(0) ? undefined : { at: 0, model: undefined };
  if (edit.mode === 'insert' && edit.location === 'end') {
    return endsAt(lines.length) ? undefined : { at: lines.length, model: lines.length - 1 };
  }
  const [after, before] = [onlyMatch(lines, 'after', edit.after, isAt), onlyMatch(lines, 'before', edit.before, isAt)];
  if (before === undefined) {
    if (after === undefined) throw new ExecutionError(`mode ${edit.mode} needs before or after`);
    return isAt(after + 1) ? undefined : { at: after + 1, model: after };
  }
  if (after === undefined || edit.mode === 'insert') {
    return endsAt(before) ? undefined : { at: before, model: edit.mode === 'insert' ? before : before - 1 };
  }
  if (isAt(after + 1) || lines.some((line) => line.includes(content))) return undefined;
  const between = before - after - 1;
  if (between < 0 || between > 1)
    throw new ExecutionError('before must follow after, with one line at most between them');
  return { at: after + 1, removes: between, model: after };
}

export function withLineEdit(text: string, edit: LineEdit): string {
  // An empty pattern would match any line.
  const { mode, content, match = content || undefined } = edit;
  const lines = linesOf(text);
  const bare = lines.map(withoutEnding);
  const matched = (): number => (match === undefined ? -1 : bare.findIndex(matcherOf(match)));
  if (mode === 'delete') {
    const doomed = bare[matched()];
    return lines.filter((_, index) => bare[index] !== doomed).join('');
  }
  if (content === undefined) throw new ExecutionError(`mode ${mode} needs content`);
  const splice = mode === 'replace' ? { at: matched(), removes: 1, model: matched() } : insertion(bare, content, edit);
  if (!splice || splice.at < 0) return text;
  const { at, removes = 0, model } = splice;
  const indentation = edit.indent && model !== undefined ? (/^[ \t]*/.exec(bare[model] ?? '')?.[0] ?? '') : undefined;
  const line = indentation === undefined ? withoutEnding(content) : indentation + content.trim();
  const ending = endingOf(text);
  const result =
    terminated(lines.slice(0, at).join(''), ending) +
    withEnding(line, ending) +
    ending +
    lines.slice(at + removes).join('');
  return text === '' || text.endsWith('\n') ? result : withoutEnding(result);
}
