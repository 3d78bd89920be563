import { isUtf8 } from 'node:buffer';
import { decodeAs, encodeAs } from '@muster/values';

const SNIFFED_BYTES = 2048;
const ESCAPED_BYTE_BASE = 0xdc00;

export function isPlainUtf8(encoding: string): boolean {
  return /^utf[-_]?8$/i.test(encoding);
}

/**
 * In UTF-8, which is the default, a byte that is not valid becomes a lone surrogate, so that an edit leaves the other lines
 * of a Latin-1 file as they are.
 */
export function decodeText(bytes: Buffer, encoding = 'utf-8'): string {
  if (!isPlainUtf8(encoding)) return decodeAs(bytes, encoding);
  if (isUtf8(bytes)) return bytes.toString();
  const sequence = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
  return bytes.toString('latin1').replace(sequence, (found) => {
    const part = Buffer.from(found, 'latin1');
    return isUtf8(part) ? part.toString() : String.fromCharCode(...[...part].map((byte) => ESCAPED_BYTE_BASE + byte));
  });
}

export function encodeText(text: string, encoding = 'utf-8', errors?: string): Buffer {
  if (!isPlainUtf8(encoding)) return encodeAs(text, encoding, errors);
  if (text.isWellFormed()) return Buffer.from(text);
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPED_BYTE_BASE) : Buffer.from(part))),
  );
}

/** Judged by how it starts: a NUL, or many bytes that are no text in any encoding. */
export function isBinary(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SNIFFED_BYTES);
  if (start.includes(0)) return true;
  const strange = decodeText(start).match(/[\udc80-\udcff]/gu)?.length ?? 0;
  return strange > start.length * 0.3;
}

/** Each line with its own ending. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The lines without their endings. */
export function bareLinesOf(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export function withoutEnding(line: string): string {
  return line.replace(/\r?\n$/, '');
}

/** The ending that new lines of this text should have. */
export function endingOf(text: string): string {
  return text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
}

/** Text that is to go into a file whose lines end so. */
export function withEnding(text: string, ending: string): string {
  return ending === '\n' ? text : text.replace(/\r?\n/g, ending);
}

/** With its last line ended, so that more can follow. */
export function terminated(text: string, ending = endingOf(text)): string {
  return text === '' || text.endsWith('\n') ? text : text + ending;
}
