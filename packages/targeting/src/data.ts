import {
  type Dict,
  globMatcher,
  isDict,
  isList,
  isTruthy,
  once,
  pythonRegex,
  RegexError,
  str,
  traverse,
  traverser,
  type Value,
} from '@muster/values';
import type { Verdict } from './target.ts';
import { timedTest } from './time-limit.ts';

export const ERRORS = '_errors';

/** Whether a source of these grains or of this pillar has failed. */
export function hasErrors(data: Dict): boolean {
  return isTruthy(data.get(ERRORS) ?? null);
}

/** What the sources that failed have said. */
export function errorsOf(data: Dict): string[] {
  return [data.get(ERRORS) ?? []].flat().map(str);
}

export interface DataMatchOptions {
  readonly delimiter?: string;
  readonly regex?: boolean;
  readonly exact?: boolean;
}

type Test<T> = (subject: T) => boolean;

/** One way to divide an expression into a key and a pattern for what is found there. */
interface Reading {
  /** Empty for `*`, which stands for any key. */
  readonly keys: readonly string[];
  readonly find: (data: Dict) => Value | undefined;
  readonly pattern: string;
}

/** Salt lowers the case of the pattern as well as of the value, even in a regular expression. */
export function valueRegex(pattern: string): RegExp {
  return pythonRegex(pattern.toLowerCase(), { sticky: true });
}

export function matchesAtStart(sticky: RegExp): Test<string> {
  return (text) => {
    sticky.lastIndex = 0;
    return timedTest(sticky, text);
  };
}

function textTest(pattern: string, { regex, exact }: DataMatchOptions): Test<string> {
  const lowered = pattern.toLowerCase();
  if (!regex) return exact ? (text) => text === lowered : globMatcher(lowered);
  try {
    return matchesAtStart(valueRegex(pattern));
  } catch (error) {
    // A wrong reading can cut a sound expression in two.
    if (error instanceof RegexError) return () => false;
    throw error;
  }
}

function readingsOf(expression: string, delimiter: string): Reading[] {
  const parts = delimiter === '' ? [] : expression.split(delimiter);
  // The longest key comes first, since it is usually the one that was meant.
  return parts.slice(1).map((_, index) => {
    const keys = parts.slice(0, -index - 1);
    const key = keys.join(delimiter);
    if (key === '*') return { keys: [], find: (data) => data, pattern: expression };
    const finder = once(() => traverser(key, delimiter));
    return { keys, find: (data) => finder()(data), pattern: expression.slice(key.length + delimiter.length) };
  });
}

/** See `PillarTerm.path`. */
export function pathOf(expression: string, delimiter: string): string[] {
  if (readingsOf(expression, delimiter).some(({ keys }) => keys.length === 0)) return [];
  const parts = expression.split(delimiter);
  // Below the first key both the delimiter and colons divide, so there may be several ways down.
  if (delimiter !== ':') return parts.slice(0, 1);
  return parts.includes('*') ? parts.slice(0, parts.indexOf('*')) : parts;
}

/** Whether one of the keys could be a key that is masked, in the place where it is looked for. */
function passesMaskedKey(data: Dict, keys: readonly string[], mask: string): boolean {
  let place: Value | undefined = data;
  for (const key of keys) {
    if (place === undefined) break;
    const dicts: Dict[] = (isList(place) ? place : [place]).filter(isDict);
    const lacking = dicts.filter((dict) => !dict.has(key));
    if (lacking.some((dict) => [...dict.keys()].some((name) => str(name).includes(mask)))) return true;
    place = traverse(place, key, '');
  }
  return false;
}

function remembering<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    const result = results.get(key) ?? compute(key);
    results.set(key, result);
    return result;
  };
}

/**
 * Compiles `key:subkey:pattern`. The delimiter may also be part of the pattern, so every division is tried.
 * Patterns are compiled when first needed and then kept, since the same few serve a whole fleet.
 * A search that finds nothing is unknown, not false, if it met `mask` or wanted a key that a failed source may have had.
 */
export function dataMatcher(
  expression: string,
  options: DataMatchOptions = {},
): (data: Dict, mask?: string) => Verdict {
  const testFor = remembering((pattern) => textTest(pattern, options));
  // Below the first key Salt divides at colons, whatever the delimiter.
  const innerReadings = remembering((pattern) => readingsOf(pattern, ':'));
  const readings = readingsOf(expression, options.delimiter ?? ':');
  /** Readings overlap, and without this deep data would be searched once for every way of reaching it. */
  const tried = new Map<Dict, Set<string>>();
  let mask: string | undefined;
  let hasMetMask = false;

  function matchesText(value: Value, pattern: string): boolean {
    const text = str(value);
    const takesAnything = pattern === '*' && !options.regex && !options.exact;
    if (mask === undefined || takesAnything || !text.includes(mask)) return testFor(pattern)(text.toLowerCase());
    hasMetMask = true;
    return false;
  }

  function matchesDict(dict: Dict, whole: string): boolean {
    const patterns = tried.get(dict) ?? new Set();
    if (patterns.has(whole)) return false;
    tried.set(dict, patterns.add(whole));
    const underAnyKey = whole.startsWith('*:');
    const pattern = underAnyKey ? whole.slice(2) : whole;
    const isKey = dict.has(pattern) && (mask === undefined || !pattern.includes(mask));
    if (pattern === '*' || isKey || matchesAny(dict, innerReadings(pattern))) return true;
    for (const key of dict.keys()) if (matchesText(key, pattern)) return true;
    if (!underAnyKey) return false;
    return [...dict.values()].some((value) => {
      if (isDict(value)) return matchesDict(value, pattern);
      return isList(value) ? value.some((member) => matchesText(member, pattern)) : matchesText(value, pattern);
    });
  }

  function matchesAny(data: Dict, candidates: readonly Reading[]): boolean {
    return candidates.some(({ keys, find, pattern }) => {
      if (mask !== undefined && passesMaskedKey(data, keys, mask)) {
        hasMetMask = true;
        return false;
      }
      const found = find(data);
      if (found === undefined) return false;
      if (isDict(found)) return found.size > 0 && matchesDict(found, pattern);
      if (!isList(found)) return matchesText(found, pattern);
      return found.some((member) => (isDict(member) && matchesDict(member, pattern)) || matchesText(member, pattern));
    });
  }

  return (data, maskOfData) => {
    [mask, hasMetMask] = [maskOfData, false];
    // The time limit may have broken the last search off.
    if (tried.size > 0) tried.clear();
    const matches = matchesAny(data, readings);
    if (tried.size > 0) tried.clear();
    if (matches) return true;
    const mayLackKey = hasErrors(data) && readings.some(({ keys: [first] }) => first === undefined || !data.has(first));
    return hasMetMask || mayLackKey ? undefined : false;
  };
}
