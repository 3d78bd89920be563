import type { Iconv } from 'iconv-lite';
import { MusterError } from './errors.ts';
import { type Schema, t } from './schema.ts';
import { separateLibrary } from './separate-library.ts';

const library = /* @__PURE__ */ separateLibrary<{ default: Iconv }>('iconv-lite', import.meta.url);
const iconv = (): Iconv => library().default;

/**
 * Python's names, without punctuation, that iconv-lite lacks or reads as browsers do. To a browser, ascii and latin1
 * both mean Windows-1252.
 */
const PYTHON_NAMES: Readonly<Record<string, string>> = {
  cp20127: 'ascii usascii us 646 ansix341968 ansix341986 csascii iso646us iso646irv1991 isoir6',
  cp28591: 'latin1 latin l1 iso88591 iso8859 8859 iso885911987 cp819 ibm819 csisolatin1 isoir100',
  cp28599: 'latin5 l5 iso88599 iso885991989 csisolatin5 isoir148',
  cp28601: 'iso885911 thai tis620 tis6200 tis62025290 tis62025291 isoir166',
  cp21866: 'koi8u',
  cp949: 'uhc ksx1001',
  eucjp: 'ujis',
  maccenteuro: 'maclatin2 maccentraleurope',
  utf8: 'u8 utf utf8sig',
  utf16: 'u16',
  utf32: 'u32',
  utf16be: 'unicodebigunmarked',
  utf16le: 'unicodelittleunmarked',
};

interface Codec {
  readonly label: string;
  /** A byte order mark is written, and is no part of the text that is read. */
  readonly hasMark: boolean;
}

function findCodec(name: string): Codec | undefined {
  const word = name.toLowerCase().replace(/[^a-z0-9]/g, '');
  const label = Object.entries(PYTHON_NAMES).find(([, names]) => names.split(' ').includes(word))?.[0] ?? word;
  const hasMark = word === 'utf8sig' || label === 'utf16' || label === 'utf32';
  return iconv().encodingExists(label) && !['base64', 'binary', 'hex'].includes(label) ? { label, hasMark } : undefined;
}

class EncodingError extends MusterError {
  constructor(message: string) {
    super('INVALID_VALUE', message);
  }
}

function codecOf(name: string): Codec {
  const codec = findCodec(name);
  if (!codec) throw new EncodingError(`the encoding '${name}' is not supported`);
  return codec;
}

export const encodingName: Schema<string> = t.text.refined('the name of a character encoding', (name) =>
  findCodec(name) ? name : undefined,
);

function escaped(code: number): string {
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(width, '0')}`;
}

/** Python's `str.encode`. */
export function encodeAs(text: string, encoding: string, errors = 'strict'): Buffer {
  const { label, hasMark } = codecOf(encoding);
  const invalidCharHandler = (character: string): string | true => {
    const code = character.codePointAt(0) ?? 0;
    if (errors === 'ignore') return '';
    if (errors === 'replace') return '?';
    if (errors === 'xmlcharrefreplace') return `&#${code};`;
    return errors === 'backslashreplace' ? escaped(code) : true;
  };
  const bytes = iconv().encode(text, label, { addBOM: hasMark, encodeLegacyChars: true, invalidCharHandler });
  if (!bytes) throw new EncodingError(`the text has a character that ${encoding} lacks`);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Python's `bytes.decode`. */
export function decodeAs(bytes: Uint8Array, encoding: string, errors = 'strict'): string {
  const { label, hasMark } = codecOf(encoding);
  const isBigEndian = label === 'utf16' && bytes[0] === 0xfe && bytes[1] === 0xff;
  const fatal = errors !== 'ignore' && errors !== 'replace';
  try {
    const text = iconv().decode(bytes, isBigEndian ? 'utf16be' : label, { fatal, stripBOM: hasMark });
    return errors === 'ignore' ? text.replaceAll('\ufffd', '') : text;
  } catch (error) {
    throw error instanceof TypeError ? new EncodingError(`the bytes are not valid ${encoding}`) : error;
  }
}
