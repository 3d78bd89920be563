import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { ExecutionError, NotSupportedError } from '../errors.ts';
import { existing } from './paths.ts';

const SNIFFED_BYTES = 2048;
const ESCAPED_BYTE_BASE = 0xdc00;

/** A byte that is not UTF-8 becomes a lone surrogate, so an edit leaves the other lines of a Latin-1 file as they are. */
export function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const sequence = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
  return bytes.toString('latin1').replace(sequence, (found) => {
    const part = Buffer.from(found, 'latin1');
    return isUtf8(part) ? part.toString() : String.fromCharCode(...[...part].map((byte) => ESCAPED_BYTE_BASE + byte));
  });
}

export function encodeText(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPED_BYTE_BASE) : Buffer.from(part))),
  );
}

function singleByteTable(name: string): Map<string, number> {
  const bytes = Array.from({ length: name === 'ascii' ? 128 : 256 }, (_, byte) => byte);
  // The web's decoders take both of these for Windows-1252.
  if (/^(ascii|latin-?1|iso-?8859-1)$/.test(name))
    return new Map(bytes.map((byte) => [String.fromCharCode(byte), byte]));
  if (!/^(cp|windows-)125\d$|^iso-8859-\d+$|^koi8-[ru]$|^latin[2-6]$/.test(name)) {
    throw new NotSupportedError(`the encoding ${name}`);
  }
  const decoder = new TextDecoder(name);
  // Streaming avoids a shortcut in Node 20 that reads Windows-1252 as Latin-1.
  return new Map(bytes.map((byte) => [decoder.decode(Uint8Array.of(byte), { stream: true }), byte]));
}

const spelling = (encoding: string): string => encoding.toLowerCase().replaceAll('_', '-');

/** `encoding` and `errors` have Python's names. */
export function encodeAs(text: string, encoding = 'utf-8', errors = 'strict'): Buffer {
  const name = spelling(encoding);
  if (/^utf-?8(-sig)?$/.test(name)) return encodeText(name.endsWith('sig') ? `\ufeff${text}` : text);
  if (/^utf-?16$/.test(name)) return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (/^utf-?16-?le$/.test(name)) return Buffer.from(text, 'utf16le');
  if (/^utf-?16-?be$/.test(name)) return Buffer.from(text, 'utf16le').swap16();
  const table = singleByteTable(name);
  return Buffer.from(
    [...text].flatMap((character) => {
      const byte = table.get(character) ?? (errors === 'replace' ? table.get('?') : undefined);
      if (byte !== undefined || errors === 'ignore') return byte ?? [];
      throw new ExecutionError(`the text has a character that ${encoding} lacks`);
    }),
  );
}

export function decodeAs(bytes: Buffer, encoding = 'utf-8'): string {
  const name = spelling(encoding);
  if (/^utf-?8$/.test(name)) return decodeText(bytes);
  if (/^utf-?8-sig$/.test(name)) return decodeText(bytes).replace(/^\ufeff/, '');
  if (/^utf-?16(-?[lb]e)?$/.test(name)) {
    const hasMark = name.endsWith('16');
    const isBigEndian = hasMark ? bytes[0] === 0xfe : name.endsWith('be');
    return new TextDecoder(isBigEndian ? 'utf-16be' : 'utf-16le', { ignoreBOM: !hasMark }).decode(bytes);
  }
  const characters = new Map([...singleByteTable(name)].map(([character, byte]) => [byte, character]));
  return Array.from(bytes, (byte) => characters.get(byte) ?? '\ufffd').join('');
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

/** With its last line ended, so that more can follow. */
export function terminated(text: string, ending = endingOf(text)): string {
  return text === '' || text.endsWith('\n') ? text : text + ending;
}

export function readText(path: string, encoding?: string): string {
  if (!existing(path).isFile()) throw new ExecutionError(`${path} is not a regular file`);
  const bytes = readFileSync(path);
  if (encoding === undefined && isBinary(bytes)) throw new ExecutionError(`${path} is a binary file`);
  return decodeAs(bytes, encoding);
}
