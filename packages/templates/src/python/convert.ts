import { type CallArguments, doubleQuoted, OrderedDict, repr, type Value, WholeFloat } from '@muster/values';
import { Walk } from '../limits.ts';
import {
  type Datum,
  isMapping,
  isTuple,
  type Keywords,
  type Mapping,
  Markup,
  refuse,
  TemplateObject,
  tupleOf,
  unmarked,
} from './datum.ts';
import { escapeHtml } from './text.ts';

/** How the texts within a collection are quoted. */
type Quoting = (text: string, isDictValue: boolean) => string;

function show(value: Datum, walk: Walk, depth: number, quote: Quoting, isDictValue = false): string {
  walk.visit(value, depth);
  const member = (item: Datum, isValue = false): string => show(item, walk, depth + 1, quote, isValue);
  if (typeof value === 'string') return quote(value, isDictValue);
  if (value instanceof Markup) return `Markup(${repr(value.value)})`;
  if (value instanceof TemplateObject) return value.repr();
  if (isMapping(value))
    return `{${Array.from(value, ([key, item]) => `${member(key)}: ${member(item, true)}`).join(', ')}}`;
  if (!Array.isArray(value)) return repr(value);
  const members = value.map((item) => member(item)).join(', ');
  return isTuple(value) ? `(${members}${value.length === 1 ? ',' : ''})` : `[${members}]`;
}

/** Python's `repr()`. */
export function reprOf(value: Datum): string {
  return typeof value === 'object' ? show(value, new Walk(), 0, repr) : repr(value);
}

/**
 * A list or a dict as `{{ }}` prints it. YAML does not read the escapes in Python's single quotes, so a text that has
 * any gets double quotes. Where the collection is no value in YAML, that happens only where Salt does it too.
 */
export function printedCollection(value: Datum, isYamlValue: boolean): string {
  return show(value, new Walk(), 0, (text, isDictValue) => {
    const plain = repr(text);
    const isMisread = (isDictValue && /[\n\r\t]/.test(text)) || (isYamlValue && /^'.*\\/.test(plain));
    return isMisread ? doubleQuoted(text) : plain;
  });
}

/** Python's `str()`. */
export function textOf(value: Datum): string {
  if (typeof value === 'string') return value;
  return value instanceof TemplateObject ? value.text() : reprOf(value);
}

export function escaped(value: Datum): Markup {
  return value instanceof Markup ? value : new Markup(escapeHtml(textOf(value)));
}

export function holdsObjects(value: Datum, walk = new Walk(), depth = 0): boolean {
  walk.visit(value, depth);
  if (typeof value !== 'object') return false;
  let found = value instanceof TemplateObject;
  if (Array.isArray(value)) for (const item of value) found = holdsObjects(item, walk, depth + 1) || found;
  else if (isMapping(value)) for (const item of value.values()) found = holdsObjects(item, walk, depth + 1) || found;
  return found;
}

export function emptyLike(mapping: Mapping): Mapping {
  return mapping instanceof OrderedDict ? new OrderedDict() : new Map();
}

function withoutObjects(value: Datum, walk: Walk, depth: number): Datum {
  walk.visit(value, depth);
  const member = (item: Datum): Datum => withoutObjects(item, walk, depth + 1);
  if (value instanceof TemplateObject) return member(value.plain());
  if (Array.isArray(value)) return isTuple(value) ? tupleOf(value.map(member)) : value.map(member);
  if (!isMapping(value)) return value;
  const copy = emptyLike(value);
  for (const [key, item] of value) copy.set(member(key), member(item));
  return copy;
}

/** The value for use outside the template: itself if it is plain already, so that changes to it are seen. */
export function plainOf(value: Datum): Value {
  return (holdsObjects(value) ? withoutObjects(value, new Walk(), 0) : value) as Value;
}

export function plainArguments(args: readonly Datum[], keywords: Keywords): CallArguments {
  return { args: args.map(plainOf), kwargs: new Map(Array.from(keywords, ([key, value]) => [key, plainOf(value)])) };
}

export function asText(value: Datum): string {
  const text = unmarked(value);
  return typeof text === 'string' ? text : refuse(value, 'a string');
}

export function asInteger(value: Datum): number {
  const isWhole = typeof value === 'boolean' || typeof value === 'bigint' || Number.isInteger(value);
  if (!isWhole) return refuse(value, 'an integer');
  // Zero times infinity is NaN, which would pass every limit.
  return Math.max(-Number.MAX_VALUE, Math.min(Number(value), Number.MAX_VALUE));
}

export function asNumber(value: Datum): number {
  if (value instanceof WholeFloat) return value.value;
  const isNumber = typeof value === 'number' || typeof value === 'boolean' || typeof value === 'bigint';
  return isNumber ? Number(value) : refuse(value, 'a number');
}

export function asMapping(value: Datum): Mapping {
  return isMapping(value) ? value : refuse(value, 'a dict');
}

/** Bytes as they are, and text as UTF-8. */
export function asBytes(value: Datum): Buffer {
  return value instanceof Uint8Array ? Buffer.from(value) : Buffer.from(asText(value));
}
