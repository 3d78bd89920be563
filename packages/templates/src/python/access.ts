import { isFloat, OrderedDict, Tuple } from '@muster/values';
import { fail } from '../errors.ts';
import { DICT_METHODS, LIST_METHODS, ORDERED_DICT_METHODS, TUPLE_METHODS } from './collection-methods.ts';
import { Range } from './collections.ts';
import { asInteger, asMapping, asNumber, reprOf, textOf } from './convert.ts';
import {
  type Datum,
  type Host,
  isMapping,
  isTuple,
  type Keywords,
  Markup,
  refuse,
  TemplateObject,
  tupleOf,
  typeOf,
  Undefined,
  unmarked,
} from './datum.ts';
import { isHashable, valueAt } from './equality.ts';
import { formatBraces } from './format.ts';
import { boundMethod, entryOf, type Methods, method, NativeFunction } from './native.ts';
import { bitLength, isNumeric, type Numeric, wholePart } from './numbers.ts';
import { BYTES_METHODS, STRING_METHODS } from './string-methods.ts';
import { codePoints } from './text.ts';

/** One of the pairs that `groupby` gives, whose items also have names. */
export class Group extends Tuple {}

function format(text: string, args: Datum[], keywords: Keywords, host: Host): string {
  return formatBraces(text, args, keywords, (value, key, isAttribute) =>
    isAttribute ? getAttribute(value, String(key), host) : getItem(value, key, host),
  );
}

const TEXT_METHODS: Methods<string> = {
  ...STRING_METHODS,
  format,
  format_map: (text, [mapping = null], _, host) =>
    format(text, [], new Map(Array.from(asMapping(mapping), ([key, item]) => [textOf(key), item])), host),
};
const INTEGER_METHODS: Methods<Numeric> = { bit_length: method('', (value) => bitLength(wholePart(value))) };
const FLOAT_METHODS: Methods<Numeric> = { is_integer: method('', (value) => Number.isInteger(asNumber(value))) };

/** Bytes have the methods of text, which see each byte as a character. */
function bytesAttribute(bytes: Uint8Array, name: string): Datum | undefined {
  const inward = (value: Datum): Datum => {
    if (Array.isArray(value)) return isTuple(value) ? tupleOf(value.map(inward)) : value.map(inward);
    return value instanceof Uint8Array ? Buffer.from(value).toString('latin1') : value;
  };
  const outward = (value: Datum): Datum => {
    if (Array.isArray(value)) return isTuple(value) ? tupleOf(value.map(outward)) : value.map(outward);
    return typeof value === 'string' ? Buffer.from(value, 'latin1') : value;
  };
  const textMethod = name === 'encode' ? undefined : entryOf(STRING_METHODS, name);
  if (!textMethod) return boundMethod(BYTES_METHODS, bytes, name);
  return new NativeFunction(name, (args, keywords, host) =>
    outward(textMethod(inward(bytes) as string, args.map(inward), keywords, host)),
  );
}

/** A method or other attribute, never a key. */
export function attributeOf(target: Datum, name: string): Datum | undefined {
  if (isMapping(target))
    return boundMethod(target instanceof OrderedDict ? ORDERED_DICT_METHODS : DICT_METHODS, target, name);
  if (typeof target === 'string') return boundMethod(TEXT_METHODS, target, name);
  if (target instanceof Markup) return attributeOf(target.value, name);
  if (target instanceof TemplateObject) return target.attribute(name);
  if (target instanceof Group && (name === 'grouper' || name === 'list')) return target[name === 'list' ? 1 : 0];
  if (Array.isArray(target)) return boundMethod(isTuple(target) ? TUPLE_METHODS : LIST_METHODS, target, name);
  if (target instanceof Uint8Array) return bytesAttribute(target, name);
  if (!isNumeric(target)) return undefined;
  if (name === 'real') return typeof target === 'boolean' ? Number(target) : target;
  return boundMethod(isFloat(target) ? FLOAT_METHODS : INTEGER_METHODS, target, name);
}

function itemOf(container: Datum, key: Datum): Datum | undefined {
  const target = unmarked(container);
  if (isMapping(target)) return isHashable(key) ? valueAt(target, key) : undefined;
  if (target instanceof TemplateObject) return target.item(unmarked(key));
  if (typeof key !== 'boolean' && !Number.isInteger(key)) return undefined;
  if (typeof target === 'string') return codePoints(target).at(Number(key));
  return Array.isArray(target) || target instanceof Uint8Array ? target.at(Number(key)) : undefined;
}

function absent(target: Datum, key: Datum, host: Host, label: string | undefined): Datum {
  const known = target instanceof TemplateObject && typeof key === 'string' ? target.describeAbsent?.(key) : undefined;
  if (known !== undefined) return host.missing(known);
  const owner = label === undefined ? `the ${typeOf(target)}` : `'${label}' (${typeOf(target)})`;
  const part = isMapping(target) ? 'key' : typeof key === 'string' ? 'attribute' : 'item';
  return host.missing(`${owner} has no ${part} ${typeof key === 'object' ? `of type ${typeOf(key)}` : reprOf(key)}`);
}

/** `target.name`: an attribute, or else a key. `label` is how the template wrote the target. */
export function getAttribute(target: Datum, name: string, host: Host, label?: string): Datum {
  let found = attributeOf(target, name);
  if (found === undefined) found = itemOf(target, name);
  return found === undefined ? absent(target, name, host, label) : found;
}

/** `target[key]`: a key or index, or else an attribute. */
export function getItem(target: Datum, key: Datum, host: Host, label?: string): Datum {
  let found = itemOf(target, key);
  if (found === undefined && typeof key === 'string') found = attributeOf(target, key);
  if (found !== undefined) return found;
  return key instanceof Undefined ? key : absent(target, key, host, label);
}

function indexesOf(length: number, [start = null, stop = null, stride = null]: readonly Datum[]): Range {
  const step = asInteger(stride ?? 1) || fail('the step of a slice must not be zero');
  const [lowest, highest] = step > 0 ? [0, length] : [-1, length - 1];
  const place = (bound: Datum, fallback: number): number => {
    if (bound === null) return fallback;
    const index = asInteger(bound);
    return index < 0 ? Math.max(index + length, lowest) : Math.min(index, highest);
  };
  return step > 0
    ? new Range(place(start, lowest), place(stop, highest), step)
    : new Range(place(start, highest), place(stop, lowest), step);
}

function picked<T>(items: ArrayLike<T>, { start, stop, step }: Range): T[] {
  const result: T[] = [];
  for (let index = start; step > 0 ? index < stop : index > stop; index += step) result.push(items[index] as T);
  return result;
}

/** `target[start:stop:step]`. */
export function getSlice(target: Datum, bounds: readonly Datum[]): Datum {
  if (typeof target === 'string') {
    const characters = codePoints(target);
    const indexes = indexesOf(characters.length, bounds);
    if (characters === target && indexes.step === 1) return target.slice(indexes.start, indexes.stop);
    return picked(characters, indexes).join('');
  }
  if (Array.isArray(target)) {
    const items = picked(target, indexesOf(target.length, bounds));
    return isTuple(target) ? tupleOf(items) : items;
  }
  if (target instanceof Uint8Array) return Uint8Array.from(picked(target, indexesOf(target.length, bounds)));
  if (target instanceof Markup) return new Markup(getSlice(target.value, bounds) as string);
  if (!(target instanceof Range)) return refuse(target, 'a string or a list to slice');
  const { start, stop, step } = indexesOf(target.size(), bounds);
  return new Range(target.start + start * target.step, target.start + stop * target.step, step * target.step);
}
