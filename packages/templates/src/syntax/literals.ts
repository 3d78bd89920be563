import { CONTROL_LETTERS, float, int, type Value } from '@muster/values';
import { SyntaxFault } from '../errors.ts';

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|([\s\S]))/g;
const NAMED_ESCAPES: Readonly<Record<string, string>> = { ...CONTROL_LETTERS, '\n': '', "'": "'", '"': '"' };

/** The text between the quotes of a literal. An escape that Python does not know keeps its backslash. */
export function readString(body: string, line: number): string {
  if (!body.includes('\\')) return body;
  return body.replace(ESCAPE, (whole, octal?: string, hex?: string, letter = '') => {
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
    const code = hex === undefined ? undefined : Number.parseInt(hex.slice(1), 16);
    if (code !== undefined && code <= 0x10ffff) return String.fromCodePoint(code);
    if (code !== undefined || 'xuUN'.includes(letter)) {
      throw new SyntaxFault(`the escape ${whole} is not valid: write \\\\ for a backslash`, line);
    }
    return NAMED_ESCAPES[letter] ?? whole;
  });
}

export function readNumber(text: string): Value {
  const digits = text.replaceAll('_', '');
  return /^\d+[.e]/i.test(digits) ? float(Number(digits)) : int(BigInt(digits));
}
