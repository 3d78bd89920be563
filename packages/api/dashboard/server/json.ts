import type { Json, JsonObject } from './answers.ts';

const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g;

function keepLongIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/** Salt's JSON can hold NaN, Infinity and integers of any length. Those become text. */
export function parseJson<T>(text: string): T {
  try {
    return JSON.parse(text, keepLongIntegers);
  } catch {
    const quoted = text.replace(STRING_OR_NON_FINITE, (match, word) => (word ? `"${word}"` : match));
    return JSON.parse(quoted, keepLongIntegers);
  }
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
