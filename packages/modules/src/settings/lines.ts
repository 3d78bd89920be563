import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { type Schema, t } from '@muster/values';
import { bareLinesOf, decodeText, encodeText } from '../files/text.ts';
import { replaceFile } from '../host/replace-file.ts';

/** Text that goes into a line of a system file, where a line break would start an entry of its own. */
export const oneLine: Schema<string> = t.text.refined('text on one line', (text) =>
  /[\r\n\0]/.test(text.trim()) ? undefined : text.trim(),
);

export const oneWord: Schema<string> = t.text.refined('one word', (text) =>
  /^[^\s#\0-][^\s#\0]*$/.test(text) ? text : undefined,
);

/** A file that is missing has none. */
export function readLines(path: string): string[] {
  return existsSync(path) ? bareLinesOf(decodeText(readFileSync(path)).replace(/^\uFEFF/, '')) : [];
}

export function writeLines(path: string, lines: readonly string[]): Promise<void> {
  createFolders(dirname(path), 0o755);
  const mode = existsSync(path) ? undefined : 0o644;
  return replaceFile(path, encodeText(lines.map((line) => `${line}\n`).join('')), { mode });
}

/** With `line` in place of each that is picked, or at the end if none is. */
export function withLine(lines: readonly string[], isPicked: (line: string) => boolean, line: string): string[] {
  return lines.some(isPicked) ? lines.map((each) => (isPicked(each) ? line : each)) : [...lines, line];
}
