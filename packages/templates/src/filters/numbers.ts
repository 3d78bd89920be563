import { float, int, isFloat, isInt } from '@muster/values';
import { fail } from '../errors.ts';
import { asInteger, asNumber, asText, textOf } from '../python/convert.ts';
import {
  type Datum,
  isMapping,
  isTuple,
  iterableOf,
  listOf,
  refuse,
  sizeOf,
  truth,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { formatValue } from '../python/format-spec.ts';
import { type Natives, native } from '../python/native.ts';
import {
  calculate,
  isNumeric,
  type Numeric,
  parseDecimal,
  parseInteger,
  rounded,
  wholePart,
} from '../python/numbers.ts';
import { OPERATORS, signed } from '../python/operators.ts';

/** Python's `float(value)`, or `undefined` where that fails. */
function decimalOf(datum: Datum): number | undefined {
  const value = unmarked(datum);
  if (value instanceof Undefined) value.fail();
  if (value instanceof Uint8Array) return parseDecimal(Buffer.from(value).toString());
  return typeof value === 'string' ? parseDecimal(value) : isNumeric(value) ? asNumber(value) : undefined;
}

function toInteger(datum: Datum, fallback: Datum = 0, base: Datum = 10): Datum {
  const value = unmarked(datum);
  const exact = typeof value === 'string' ? parseInteger(value, asInteger(base)) : isInt(value) ? value : undefined;
  if (exact !== undefined) return exact;
  const decimal = decimalOf(value);
  return decimal !== undefined && Number.isFinite(decimal) ? int(wholePart(decimal)) : fallback;
}

function numeric(value: Datum): Numeric {
  return isNumeric(value) ? value : refuse(value, 'a number');
}

function round(value: Datum, places: Datum = 0, method: Datum = 'common'): Datum {
  if (method === 'common')
    return places === null ? toInteger(rounded(numeric(value), 0)) : rounded(numeric(value), asInteger(places));
  if (method !== 'ceil' && method !== 'floor') return fail("round's method is 'common', 'ceil' or 'floor'");
  const scale = calculate('**', 10, numeric(places));
  const shifted = calculate('*', numeric(value), scale);
  return calculate('/', isFloat(shifted) ? int(wholePart(Math[method](asNumber(shifted)))) : shifted, scale);
}

function fileSize(value: Datum, isBinary: Datum = false): string {
  const bytes = decimalOf(value) ?? refuse(value, 'a number');
  const base = truth(isBinary) ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${wholePart(bytes)} Bytes`;
  let power = 1;
  while (power < 8 && bytes >= base ** (power + 1)) power++;
  const letter = 'KMGTPEZY'.charAt(power - 1);
  const size = formatValue(float((base * bytes) / base ** (power + 1)), '.1f');
  return `${size} ${base === 1024 ? `${letter}i` : letter.replace('K', 'k')}B`;
}

/** Anything that is not a size is 0. With `isMetric`, `KB` is 1000 while `K` and `KiB` stay 1024. */
function humanToBytes(size: Datum, defaultUnit: Datum = 'B', isMetric: Datum = false): Datum {
  const [, amount, written] = /^(\d+(?:\.\d*)?)\s*([a-z]*)$/i.exec(textOf(size).trim()) ?? [];
  const [unit, letter = '', suffix] =
    /^(?:B|([KMGTPEZY])(B|IB)?)$/.exec((written || asText(defaultUnit)).toUpperCase()) ?? [];
  if (amount === undefined || unit === undefined) return 0;
  const base = suffix === 'B' && truth(isMetric) ? 1000 : 1024;
  return int(wholePart(Number(amount) * base ** (letter === '' ? 0 : 'KMGTPEZY'.indexOf(letter) + 1)));
}

function toBoolean(datum: Datum): boolean {
  const value = unmarked(datum);
  if (typeof value === 'string') return ['yes', '1', 'true'].includes(value.toLowerCase());
  if (typeof value === 'boolean' || isInt(value)) return Number(value) > 0;
  return (isMapping(value) || (Array.isArray(value) && !isTuple(value))) && sizeOf(value) !== 0;
}

const toNumber = native('text', (value) => {
  if (isNumeric(value)) return toInteger(value);
  const text = asText(value);
  const decimal = parseDecimal(text);
  return parseInteger(text) ?? (decimal === undefined ? text : float(decimal));
});

export const NUMBER_FILTERS: Natives = {
  int: native('value default? base?', toInteger),
  float: native('value default?', (value, fallback = float(0)) => {
    const decimal = decimalOf(value);
    return decimal === undefined ? fallback : float(decimal);
  }),
  abs: native('value', (value) =>
    isFloat(value) ? float(Math.abs(asNumber(value))) : signed(asNumber(value) < 0 ? '-' : '+', value),
  ),
  round: native('value precision? method?', round),
  filesizeformat: native('value binary?', fileSize),
  avg: native('lst', (value) => {
    if (typeof value === 'string' || !iterableOf(value)) return float(decimalOf(value) ?? refuse(value, 'numbers'));
    const items = listOf(value);
    return OPERATORS['/'](
      items.reduce((total, item) => OPERATORS['+'](total, item), 0),
      items.length,
    );
  }),
  to_bool: native('val', toBoolean),
  to_num: toNumber,
  str_to_num: toNumber,
  is_hex: native('value', (value) => typeof value === 'string' && parseInteger(value, 16) !== undefined),
  human_to_bytes: native('size default_unit? handle_metric?', humanToBytes),
};
