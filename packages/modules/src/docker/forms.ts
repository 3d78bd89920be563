// The ways in which Salt's trees write one value: a list, a dictionary, a list of dictionaries, or text with commas.
import { splitWords } from '@muster/host';
import { textList } from '@muster/runtime';
import { type Dict, isDict, isList, Schema, SchemaError, str, t, type Value, WholeFloat } from '@muster/values';
import type { Json, JsonObject } from './engine.ts';

export function jsonOf(value: Value): Json {
  if (isDict(value)) return Object.fromEntries([...value].map(([key, member]) => [str(key), jsonOf(member)]));
  if (isList(value)) return value.map(jsonOf);
  if (value instanceof WholeFloat || typeof value === 'bigint') return Number(str(value));
  return value instanceof Uint8Array ? str(value) : value;
}

export function itemsOf(value: Value): Value[] {
  if (isDict(value)) return [value];
  return isList(value) ? value : textList.read(value).filter(Boolean);
}

/** A schema whose `read` throws a `SchemaError` of its own. */
export function form<T>(expects: string, read: (value: Value) => T | undefined): Schema<T> {
  return new Schema({ expects, verbatim: 'scalars', convert: read });
}

export const integer = t.custom('a whole number', (value) =>
  /^-?\d+(\.0)?$/.test(str(value)) ? Number(str(value)) : undefined,
);

export const size = t.custom('a size, such as 512m', (value) => {
  const [, number, unit = ''] = /^(-1|\d+(?:\.\d+)?) ?([kmgt]?)b?$/i.exec(str(value)) ?? [];
  const power = unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0;
  return number === undefined ? undefined : Math.trunc(Number(number) * 1024 ** power);
});

export const words = form('a list, or items separated by commas', (value) =>
  itemsOf(value).map((item, index) => t.text.readAt(index, item)),
);

export const commandLine = form('a command, as text or a list', (value) =>
  isList(value) ? words.read(value) : splitWords(t.text.read(value)),
);

/** A value that stands in no error message, since it may be a password. */
function pairOf(item: Value, index: number, separator: string, bare?: Value): [Value, Value][] {
  if (isDict(item)) return [...item];
  const text = str(item);
  const place = text.indexOf(separator);
  if (place > 0) return [[text.slice(0, place).trim(), text.slice(place + 1).trim()]];
  if (bare === undefined) throw new SchemaError(`must have the form NAME${separator}VALUE`, [index]);
  return [[text, bare]];
}

/** `bare` is the value of a name that stands alone, where one may. */
export function entriesOf(value: Value, separator: string, bare?: Value): Dict {
  return new Map(itemsOf(value).flatMap((item, index) => pairOf(item, index, separator, bare)));
}

export function pairs(separator: string, bare?: string): Schema<Record<string, string>> {
  return form(`a dictionary, or a list of NAME${separator}VALUE`, (value) =>
    Object.fromEntries(
      [...entriesOf(value, separator, bare)].map(([key, member]) => [str(key), str(member ?? bare ?? null)]),
    ),
  );
}

/** A list whose items are dictionaries in the API's own form, or texts that `parse` turns into such. */
export function records(shape: string, parse: (text: string) => JsonObject | undefined): Schema<JsonObject[]> {
  const item = t.custom(shape, (value) => (isDict(value) ? (jsonOf(value) as JsonObject) : parse(str(value))));
  return form(`a list of ${shape}`, (value) => itemsOf(value).map((each, index) => item.readAt(index, each)));
}

/** Reads a dictionary by `fields`, and refuses other keys, which would be dropped without a word. */
export function strictly<F extends Record<string, Schema<unknown>>>(fields: F, given: Dict) {
  const unknown = [...given.keys()].map(str).filter((key) => !Object.hasOwn(fields, key));
  if (unknown.length > 0)
    throw new SchemaError(`has ${unknown.join(', ')}, but takes only ${Object.keys(fields).join(', ')}`);
  return t.record(fields).read(given);
}

export function optionals<F extends Record<string, Schema<unknown>>>(
  fields: F,
): { [K in keyof F]: F[K] extends Schema<infer T> ? Schema<T | undefined> : never } {
  return Object.fromEntries(Object.entries(fields).map(([name, schema]) => [name, schema.optional()])) as never;
}
