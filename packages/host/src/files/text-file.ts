import { readFileSync } from 'node:fs';
import { messageOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { existing, lookThrough } from './paths.ts';
import { decodeText, encodeText, isBinary } from './text.ts';

export interface Coding {
  readonly encoding?: string | undefined;
  readonly encoding_errors?: string | undefined;
}

/** The text in some bytes, without its byte order mark. */
export interface StoredText {
  readonly bytes: Buffer;
  readonly text: string;
  /** Another text, stored as this one was. */
  encode(text: string): Buffer;
}

/** UTF-32 comes first, since its little-endian mark starts as that of UTF-16 does. */
const MARKS = Object.entries({
  'utf-32-le': 'fffe0000',
  'utf-32-be': '0000feff',
  'utf-16-le': 'fffe',
  'utf-16-be': 'feff',
  'utf-8': 'efbbbf',
});

/** The encoding that a byte order mark declares. */
export function markedEncoding(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 4);
  return MARKS.find(([, mark]) => start.startsWith(mark))?.[0];
}

export function storedText(bytes: Buffer, { encoding, encoding_errors }: Coding): StoredText {
  // In Latin-1 and its kin, the bytes of a mark are letters.
  const marked = encoding === undefined || /^u(tf|\d)/i.test(encoding) ? markedEncoding(bytes) : undefined;
  const mark = marked ? '\ufeff' : '';
  return {
    bytes,
    text: decodeText(bytes, marked ?? encoding).slice(mark.length),
    encode: (text) => encodeText(mark + text, marked ?? encoding, encoding_errors),
  };
}

export function readTextFile(path: string, coding: Coding = {}): StoredText {
  if (!existing(path).isFile()) throw new ExecutionError(`${path} is not a regular file`);
  const bytes = readFileSync(path);
  if (coding.encoding === undefined && !markedEncoding(bytes) && isBinary(bytes)) {
    throw new ExecutionError(`${path} is a binary file, or text in an encoding that is not named`);
  }
  try {
    return storedText(bytes, coding);
  } catch (cause) {
    throw new ExecutionError(`${path} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** A file that does not exist reads as an empty one. */
export function readTextIfAny(path: string, coding: Coding = {}): StoredText {
  return lookThrough(path) ? readTextFile(path, coding) : storedText(Buffer.alloc(0), coding);
}
