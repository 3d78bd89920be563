import { floatRepr, isFloat } from '@muster/values';
import { fail } from '../errors.ts';
import { asNumber, textOf } from './convert.ts';
import { type Datum, typeOf, unmarked } from './datum.ts';
import { isNumeric, type Numeric, scaled, wholePart } from './numbers.ts';
import { lengthOf, repeated, substring } from './text.ts';

/** How one value is laid out, by `%` or by `format`. Parts that were not given are empty. */
export interface FormatSpec {
  readonly fill: string;
  readonly align: string;
  readonly sign: string;
  readonly isAlternate: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };
const SPEC = /^(?:([\s\S])?([<>=^]))?([-+ ]?)(#?)(0?)(\d*)([,_]?)(?:\.(\d+))?([a-zA-Z%]?)$/u;

export function padded(prefix: string, body: string, { fill, align, width }: FormatSpec): string {
  const room = width - prefix.length - lengthOf(body);
  if (align === '=') return prefix + repeated(fill, room) + body;
  const left = align === '<' ? 0 : align === '^' ? Math.floor(room / 2) : room;
  return repeated(fill, left) + prefix + body + repeated(fill, room - left);
}

function fixed(value: number, places: number): string {
  const digits = String(scaled(value, places)).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

function scientific(value: number, places: number): [mantissa: string, exponent: number] {
  let exponent = Number(value.toExponential(40).split('e')[1]);
  let digits = String(scaled(value, places - exponent)).padStart(places + 1, '0');
  if (digits.length > places + 1) [digits, exponent] = [digits.slice(0, -1), exponent + 1];
  return [places === 0 ? digits : `${digits[0]}.${digits.slice(1)}`, exponent];
}

function exponentText(exponent: number): string {
  return `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

function floatDigits(size: number, { type, precision, isAlternate }: FormatSpec): string {
  const value = type === '%' ? size * 100 : size;
  if (!Number.isFinite(value)) return floatRepr(value) + (type === '%' ? '%' : '');
  if (type === '' && precision === undefined) return floatRepr(value);
  const places = precision ?? 6;
  const pointed = (digits: string): string => (isAlternate && !digits.includes('.') ? `${digits}.` : digits);
  if (type === '%') return `${pointed(fixed(value, places))}%`;
  if (type === 'f' || type === 'F') return pointed(fixed(value, places));
  if (type === 'e' || type === 'E') {
    const [mantissa, exponent] = scientific(value, places);
    return pointed(mantissa) + exponentText(exponent);
  }
  const significant = Math.max(places, 1);
  const [mantissa, exponent] = scientific(value, significant - 1);
  const trimmed = (digits: string): string =>
    isAlternate || !digits.includes('.') ? pointed(digits) : digits.replace(/\.?0*$/, '');
  if (exponent < -4 || exponent >= significant - Number(type === '')) return trimmed(mantissa) + exponentText(exponent);
  const digits = trimmed(fixed(value, significant - 1 - exponent));
  return type === '' && !digits.includes('.') ? `${digits}.0` : digits;
}

/** Puts separators into the whole part, which gains leading zeros until the text is `width` wide. */
function grouped(text: string, separator: string, isDecimal: boolean, width: number): string {
  const whole = isDecimal ? (/^\d*/.exec(text)?.[0] ?? '') : text;
  if (whole === '') return text;
  const size = isDecimal ? 3 : 4;
  const room = width - (text.length - whole.length);
  const digits = repeated('0', room - Math.floor((room - 1) / (size + 1)) - whole.length) + whole;
  const groups: string[] = [];
  for (let end = digits.length; end > 0; end -= size) groups.push(digits.slice(Math.max(end - size, 0), end));
  return groups.reverse().join(separator) + text.slice(whole.length);
}

/** For an integer, the precision is the least number of digits, as it is after `%`. */
export function formatNumber(value: Numeric, spec: FormatSpec): string {
  const { type, sign, grouping } = spec;
  const radix = RADIXES[type];
  const number = asNumber(value);
  const isWhole = type === 'd' || radix !== undefined;
  const whole = isWhole ? wholePart(value) : 0n;
  const isNegative = isWhole ? whole < 0n : number < 0 || Object.is(number, -0);
  const prefix = (isNegative ? '-' : sign.replace('-', '')) + (radix && spec.isAlternate ? `0${type}` : '');
  let body = isWhole ? (isNegative ? -whole : whole).toString(radix) : floatDigits(Math.abs(number), spec);
  if (isWhole) body = repeated('0', (spec.precision ?? 0) - body.length) + body;
  if (type !== type.toLowerCase()) body = body.toUpperCase();
  const zeroWidth = spec.fill === '0' && spec.align === '=' ? spec.width - prefix.length : 0;
  return padded(prefix, grouping ? grouped(body, grouping, radix === undefined, zeroWidth) : body, spec);
}

export function characterOf(value: Numeric): string {
  const code = asNumber(value);
  return Number.isInteger(code) && code >= 0 && code <= 0x10ffff
    ? String.fromCodePoint(code)
    : fail('no character has this code');
}

/** Python's `format(value, text)`. */
export function formatValue(datum: Datum, text: string): string {
  if (text === '') return textOf(datum);
  const value = unmarked(datum);
  const refuseSpec = (): never => fail(`the format '${text}' does not fit a value of type ${typeOf(value)}`);
  const [, fill, align, sign = '', alternate, zero, width, grouping = '', places, type = ''] =
    SPEC.exec(text) ?? refuseSpec();
  const precision = places === undefined ? undefined : Number(places);
  const spec: FormatSpec = {
    fill: fill ?? (zero ? '0' : ' '),
    align: align ?? (typeof value === 'string' ? '<' : zero ? '=' : '>'),
    sign,
    isAlternate: alternate === '#',
    width: Number(width),
    grouping,
    precision,
    type,
  };
  if (typeof value === 'string') {
    if (sign || alternate || grouping || align === '=' || !'s'.includes(type)) refuseSpec();
    return padded('', substring(value, 0, precision), spec);
  }
  if (!isNumeric(value)) return refuseSpec();
  if (isFloat(value) || (type !== '' && 'eEfFgG%'.includes(type))) {
    return 'eEfFgGn%'.includes(type) ? formatNumber(value, spec) : refuseSpec();
  }
  if (precision !== undefined || !'bcdnoxX'.includes(type) || (grouping === ',' && !'d'.includes(type))) refuseSpec();
  if (type === 'c') return padded('', characterOf(value), spec);
  return formatNumber(value, type === '' || type === 'n' ? { ...spec, type: 'd' } : spec);
}
