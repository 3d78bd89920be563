import type { Json, JsonObject } from './answers.ts';

const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g;

/** Without one, the much slower parsing with a reviver is not needed. */
const LONG_INTEGER = /(?<![\w"./])\d{16}/;

function keepLongIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/** Salt's JSON can hold NaN, Infinity and integers of any length. Those become text. */
export function parseJson<T>(text: string): T {
  const reviver = LONG_INTEGER.test(text) ? keepLongIntegers : undefined;
  try {
    return JSON.parse(text, reviver);
  } catch {
    const quoted = text.replace(STRING_OR_NON_FINITE, (match, word) => (word ? `"${word}"` : match));
    return JSON.parse(quoted, reviver);
  }
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
