import { str } from './repr.ts';
import { isTruthy, type Value } from './value.ts';

const YES = ['true', 'yes', 'on', '1'];
const NO = ['false', 'no', 'n', 'off', '0', 'none', 'null', ''];

/** What a value spells, or `undefined` if it is neither a yes nor a no. */
export function spelledTruth(value: Value): boolean | undefined {
  const word = str(value).trim().toLowerCase();
  if (YES.includes(word)) return true;
  return NO.includes(word) ? false : undefined;
}

/** Python's truth, except that text such as 'False' or 'no' is false. */
export function isSwitchedOn(value: Value | undefined): boolean {
  return typeof value === 'string' ? (spelledTruth(value) ?? true) : isTruthy(value ?? null);
}
