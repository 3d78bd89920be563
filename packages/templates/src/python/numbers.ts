import { float, int, isFloat, WholeFloat } from '@muster/values';
import { fail } from '../errors.ts';
import { checkBits, LIMITS } from '../limits.ts';
import { asNumber } from './convert.ts';
import type { Datum } from './datum.ts';
import { strip } from './text.ts';

export type Numeric = boolean | number | bigint | WholeFloat;
export type Arithmetic = '+' | '-' | '*' | '/' | '//' | '%' | '**';

export function isNumeric(value: Datum): value is Numeric {
  return (
    typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint' || value instanceof WholeFloat
  );
}

/** Drops any fraction. */
export function wholePart(value: Numeric): bigint {
  if (typeof value === 'bigint') return value;
  const number = asNumber(value);
  return Number.isFinite(number) ? BigInt(Math.trunc(number)) : fail(`${number} cannot be made an integer`);
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;
}

function floatRemainder(a: number, b: number): number {
  const remainder = a % b;
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

function floorQuotient(a: number, b: number): number {
  const remainder = a % b;
  const nearlyWhole = (a - remainder) / b - Number(remainder !== 0 && remainder < 0 !== b < 0);
  // Halves, which only rounding errors give, go down.
  return -Math.round(-nearlyWhole);
}

/** Rounds once, where making floats of both sides first would round three times. */
function exactQuotient(a: bigint, b: bigint): number {
  const shift = Math.max(64 + bitLength(b) - bitLength(a), 0);
  const dividend = a << BigInt(shift);
  const inexact = dividend % b === 0n ? 0n : a < 0n === b < 0n ? 1n : -1n;
  const result = Number((dividend / b) * 2n + inexact) / 2 ** (shift + 1);
  return Number.isFinite(result) ? result : fail('the result is too large for a float');
}

function floatPower(a: number, b: number): number {
  if (a === 0 && b < 0) fail('division by zero');
  if (a < 0 && Number.isFinite(b) && !Number.isInteger(b)) fail('a negative number has no fractional power');
  // V8's own power is off by a digit for such as 10 ** -5.
  const result = a === 10 && Number.isSafeInteger(b) ? Number(`1e${b}`) : a === 1 ? 1 : a ** b;
  return Number.isFinite(result) || !Number.isFinite(a + b) ? result : fail('the result is too large for a float');
}

function onFloats(operator: Arithmetic, a: number, b: number): number {
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    case '%':
      return floatRemainder(a, b);
    case '//':
      return floorQuotient(a, b) || (a / b < 0 || Object.is(a / b, -0) ? -0 : 0);
    case '**':
      return floatPower(a, b);
  }
}

function onIntegers(operator: Exclude<Arithmetic, '/'>, a: bigint, b: bigint): bigint {
  switch (operator) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      checkBits(bitLength(a) + bitLength(b));
      return a * b;
    case '%':
      return ((a % b) + b) % b;
    case '//':
      return (a - onIntegers('%', a, b)) / b;
    case '**':
      if (bitLength(a) <= 1) return a ** (b > 2n ? 2n - (b % 2n) : b);
      checkBits((bitLength(a) - 1) * Number(b));
      return a ** b;
  }
}

export function calculate(operator: Arithmetic, a: Numeric, b: Numeric): Numeric {
  const [left, right] = [asNumber(a), asNumber(b)];
  if (right === 0 && (operator === '/' || operator === '//' || operator === '%')) fail('division by zero');
  if (operator === '/' && left !== 0 && !isFloat(a) && !isFloat(b) && [a, b].some((side) => typeof side === 'bigint')) {
    return float(exactQuotient(wholePart(a), wholePart(b)));
  }
  if (operator === '/' || isFloat(a) || isFloat(b) || (operator === '**' && right < 0)) {
    return float(onFloats(operator, left, right));
  }
  if (operator !== '**' && Math.abs(left) < 2 ** 52 && Math.abs(right) < 2 ** 52) {
    const result = onFloats(operator, left, right);
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return int(onIntegers(operator, wholePart(a), wholePart(b)));
}

export function negated(value: Numeric): Numeric {
  return isFloat(value) ? float(-asNumber(value)) : calculate('-', 0, value);
}

function divideToEven(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const excess = (dividend % divisor) * 2n - divisor;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** `|value| × 10^places` to the nearest integer, worked out exactly, with halves going to the even one. */
export function scaled(value: number | bigint, places: number): bigint {
  checkBits(Math.abs(places) * 3);
  let [whole, divisor] = [value < 0 ? -value : value, 1n];
  while (typeof whole === 'number' && !Number.isInteger(whole)) [whole, divisor] = [whole * 2, divisor * 2n];
  const power = 10n ** BigInt(Math.abs(places));
  return places < 0 ? divideToEven(BigInt(whole), divisor * power) : divideToEven(BigInt(whole) * power, divisor);
}

/** Python's `round(value, places)`. */
export function rounded(value: Numeric, places: number): Numeric {
  if (!isFloat(value)) {
    const whole = wholePart(value);
    return int(places >= 0 ? whole : scaled(whole, places) * 10n ** BigInt(-places) * (whole < 0n ? -1n : 1n));
  }
  const number = asNumber(value);
  if (!Number.isFinite(number) || number === 0) return value;
  return float(Math.sign(number) * Number(`${scaled(number, places)}e${-places}`));
}

const PREFIXED_BASES: Readonly<Record<string, number>> = { '0b': 2, '0o': 8, '0x': 16 };

/** Python's `int(text, base)`, or `undefined` where that fails. Base 0 goes by the prefix. */
export function parseInteger(text: string, base = 10): number | bigint | undefined {
  const [, sign, body] = /^([-+]?)(\w+)$/.exec(strip(text).toLowerCase()) ?? [];
  if (body === undefined || body.length > LIMITS.integerBits / 4) return undefined;
  const prefixed = PREFIXED_BASES[body.slice(0, 2)];
  const radix = base || (prefixed ?? 10);
  const digits = prefixed === radix ? body.slice(2).replace(/^_/, '') : body;
  if (radix < 2 || radix > 36 || /^_|__|_$|^$/.test(digits) || (base === 0 && /^0[0_]*[1-9]/.test(body)))
    return undefined;
  let result = 0n;
  for (const character of digits.replaceAll('_', '')) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    result = result * BigInt(radix) + BigInt(digit);
  }
  return int(sign === '-' ? -result : result);
}

/** Python's `float(text)`, or `undefined` where that fails. */
export function parseDecimal(text: string): number | undefined {
  const word = strip(text)
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(word)) return Number(word);
  if (/^[-+]?inf(?:inity)?$/.test(word)) return word.startsWith('-') ? -Infinity : Infinity;
  return /^[-+]?nan$/.test(word) ? Number.NaN : undefined;
}
