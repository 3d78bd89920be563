import { float, int, type Value } from '../value.ts';

/** What an unquoted scalar looks like under YAML 1.1. */
export type ScalarKind = 'null' | 'bool' | 'int' | 'float' | 'timestamp' | 'merge' | 'value' | 'str';

const NULL = /^(?:~|null|Null|NULL|)$/;
const BOOL = /^(?:[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF)$/;
const INT = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FINITE_FLOAT = /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
const SPECIAL_FLOAT = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_TIME = /^\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?$/;

export function scalarKind(text: string): ScalarKind {
  if (/^[-+.\d]/.test(text)) {
    if (INT.test(text)) return 'int';
    if (FINITE_FLOAT.test(text) || SPECIAL_FLOAT.test(text)) return 'float';
    return DATE.test(text) || DATE_TIME.test(text) ? 'timestamp' : 'str';
  }
  if (text.length > 5) return 'str';
  if (NULL.test(text)) return 'null';
  if (BOOL.test(text)) return 'bool';
  return text === '<<' ? 'merge' : text === '=' ? 'value' : 'str';
}

/** By halves, since digit by digit takes time in the square of the length. */
function fromBase60(digits: readonly string[]): bigint {
  if (digits.length === 1) return BigInt(digits[0] ?? 0);
  const half = digits.length >> 1;
  return fromBase60(digits.slice(0, -half)) * 60n ** BigInt(half) + fromBase60(digits.slice(-half));
}

function readInt(text: string): Value | undefined {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  const parts = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|\d+(?::\d+)*)$/.exec(text.trim().replaceAll('_', ''));
  if (!parts) return undefined;
  const [, sign, digits = ''] = parts;
  // Salt drops leading zeros so that file modes survive, but misses those behind a sign or an underscore.
  const isOctal = /^0[0-7]+$/.test(digits) && (sign !== '' || /^0+_+0/.test(text));
  const size = isOctal ? BigInt(`0o${digits}`) : fromBase60(digits.split(':'));
  return int(sign === '-' ? -size : size);
}

function readFloat(text: string): Value | undefined {
  const [, sign, digits = ''] = /^([-+]?)(.*)$/s.exec(text.trim().replaceAll('_', '').toLowerCase()) ?? [];
  if (/^\.?nan$/.test(digits)) return Number.NaN;
  let size = 0;
  if (/^(?:\.?inf|infinity)$/.test(digits)) size = Number.POSITIVE_INFINITY;
  else {
    for (const [place, part] of digits.split(':').reverse().entries()) {
      if (!/^(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(part)) return undefined;
      // Far enough to the left the place is infinite, and zero times that is NaN.
      if (Number(part) > 0) size += Number(part) * 60 ** place;
    }
  }
  return float(sign === '-' ? -size : size);
}

/** Reads `text` as the type that a standard tag names. Gives `undefined` if it is not one of that type. */
export function readScalar(type: string, text: string): Value | undefined {
  switch (type) {
    case 'str':
    case 'timestamp':
    case 'python/unicode':
      return text;
    case 'null':
      return null;
    case 'bool':
      return /^(?:yes|true|on)$/i.test(text) ? true : /^(?:no|false|off)$/i.test(text) ? false : undefined;
    case 'int':
      return readInt(text);
    case 'float':
      return readFloat(text);
    case 'binary':
      return /^[\sA-Za-z\d+/=]*$/.test(text) ? new Uint8Array(Buffer.from(text, 'base64')) : undefined;
    default:
      return undefined;
  }
}

export type Reviver = (value: Value, written: string) => Value;
