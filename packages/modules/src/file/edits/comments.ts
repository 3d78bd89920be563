import { linesOf, withoutEnding } from '@muster/host';
import { backupSuffix, literalPattern } from '@muster/runtime';
import { pythonRegex, t } from '@muster/values';

export const commentParameters = {
  regex: t.text.about('A regular expression that matches from the start of a line, without its comment mark.'),
  char: t.text.refined('text that is not empty', (text) => text || undefined).default('#'),
  backup: backupSuffix,
};

interface Commenting {
  readonly regex: string;
  readonly char: string;
}

/** Tests whether a line has `lead`, and then what the expression matches. */
function lineTest(lead: string, regex: string): (line: string) => boolean {
  const [, flags = '', rest = ''] = /^(\(\?[a-z]+\))?\^?(.*)$/s.exec(regex) ?? [];
  const compiled = pythonRegex(`${flags}^${lead}(?:${rest})`);
  return (line) => compiled.test(withoutEnding(line));
}

export function commentedOut(text: string, { regex, char }: Commenting): string {
  const matches = lineTest('', regex);
  const isLive = (line: string): boolean => !line.trimStart().startsWith(char) && matches(line);
  return linesOf(text)
    .map((line) => (isLive(line) ? char + line : line))
    .join('');
}

export function isCommentedOut(text: string, { regex, char }: Commenting): boolean {
  return linesOf(text).some(lineTest(`.*?${literalPattern(char)}`, regex));
}

export function uncommented(text: string, { regex, char }: Commenting): string {
  const matches = lineTest(`${literalPattern(char)}\\s*`, regex);
  const marks = pythonRegex(`^(?:${literalPattern(char)})+`);
  return linesOf(text)
    .map((line) => (matches(line) ? line.replace(marks, '') : line))
    .join('');
}

export function isUncommented(text: string, { regex }: Commenting): boolean {
  return linesOf(text).some(lineTest('[ \\t]*', regex));
}
