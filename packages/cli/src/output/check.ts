import type { CheckResult, Remark } from '@muster/check';
import { compareText } from '@muster/values';
import { counted, printable } from './text.ts';

/** Paths under the working directory become relative to it. */
export function withShortPaths({ files, errors, warnings, unchecked, borrowed }: CheckResult): CheckResult {
  const here = `${process.cwd()}/`;
  const shorten = (remarks: Remark[]): Remark[] =>
    remarks.map((remark) =>
      remark.file.startsWith(here) ? { ...remark, file: remark.file.slice(here.length) } : remark,
    );
  return {
    files,
    errors: shorten(errors),
    warnings: shorten(warnings),
    unchecked: shorten(unchecked),
    borrowed: shorten(borrowed),
  };
}

function firstOfEach(remarks: Remark[]): Remark[] {
  return [...new Map(remarks.toReversed().map((remark) => [remark.message, remark])).values()];
}

/** A line for each finding, in the form that editors and CI systems link, and then the totals. */
export function checkLines(
  { files, errors, warnings, unchecked, borrowed }: CheckResult,
  listsUnchecked: boolean,
): string[] {
  const labelled = (label: string, remarks: Remark[]) => remarks.map((remark) => ({ ...remark, label }));
  const lines = [
    ...labelled('error', errors),
    ...labelled('warning', warnings),
    ...labelled('borrowed', listsUnchecked ? borrowed : firstOfEach(borrowed)),
    ...labelled('not checked', listsUnchecked ? unchecked : []),
  ]
    .sort((a, b) => compareText(a.file, b.file) || a.line - b.line)
    .map(({ file, line, label, message, kind }) =>
      printable(`${file}:${line}: ${label}: ${message} [${kind}]`).replaceAll('\n', '\\n'),
    );
  lines.push(
    `${counted(errors.length, 'error')} and ${counted(warnings.length, 'warning')} in ${counted(files, 'file')}.`,
  );
  if (unchecked.length === 0) return lines;
  const kinds = [...new Set(unchecked.map(({ kind }) => kind))].sort();
  const counts = kinds.map((kind) => `${kind} ${unchecked.filter((remark) => remark.kind === kind).length}`);
  const hint = listsUnchecked ? '' : ' --verbose lists them.';
  return [
    ...lines,
    `${counted(unchecked.length, 'place')} could not be checked without a run (${counts.join(', ')}).${hint}`,
  ];
}
