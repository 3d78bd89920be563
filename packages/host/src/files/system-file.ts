import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { type Schema, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { isFile } from './paths.ts';
import { rewriteFile } from './replace-file.ts';
import { decodeText, encodeText, endingOf, linesOf, withoutEnding } from './text.ts';

/** Text that goes into a line of a system file, where a line break would start an entry of its own. */
export const oneLine: Schema<string> = t.text.refined('text on one line', (text) =>
  /[\r\n\0]/.test(text.trim()) ? undefined : text.trim(),
);

export const oneWord: Schema<string> = t.text.refined('one word', (text) =>
  /^[^\s#\0-][^\s#\0]*$/.test(text) ? text : undefined,
);

/** Bytes that are not UTF-8 survive until `writeSystemFile`. A file that is missing is empty. */
export function readSystemFile(path: string): string {
  return existsSync(path) ? decodeText(readFileSync(path)) : '';
}

/** The file keeps its inode, so that a container which has it mounted sees the edit. */
export async function writeSystemFile(path: string, text: string): Promise<void> {
  // A link to /dev/null, as masks a file of settings, would swallow the edit.
  if (existsSync(path) && !isFile(path)) throw new ExecutionError(`${path} is not a regular file`);
  createFolders(dirname(path), 0o755);
  await rewriteFile(path, encodeText(text), { mode: 0o644 });
}

/** Only a line feed ends a line, as for the programs that read these files. */
export function readLines(path: string): string[] {
  return linesOf(readSystemFile(path).replace(/^\uFEFF/, '')).map(withoutEnding);
}

/** The file keeps its kind of line ending, and its byte order mark if it has one. */
export function writeLines(path: string, lines: readonly string[]): Promise<void> {
  const old = readSystemFile(path);
  const text = lines.map((line) => `${line}\n`).join('');
  return writeSystemFile(path, (old.startsWith('\uFEFF') ? '\uFEFF' : '') + text.replaceAll('\n', endingOf(old)));
}

/** With `line` in place of each that is picked, or at the end if none is. */
export function withLine(lines: readonly string[], isPicked: (line: string) => boolean, line: string): string[] {
  return lines.some(isPicked) ? lines.map((each) => (isPicked(each) ? line : each)) : [...lines, line];
}
