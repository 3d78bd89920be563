import { NotSupportedError } from '@muster/host';
import { type Dict, dict, type Value } from '@muster/values';
import { configparser } from './configparser.ts';
import { type Format, type Merge, mergeable, refuseUnknownOptions } from './format.ts';
import { json } from './json.ts';
import { yaml } from './yaml.ts';

const FORMATS: Record<string, Format> = { configparser, json, yaml };

function formatNamed(name: string, readOptions: Dict, writeOptions: Dict): Format {
  const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
  if (!format) throw new NotSupportedError(`the serializer ${name}`);
  refuseUnknownOptions(name, readOptions, format.readOptions);
  refuseUnknownOptions(name, writeOptions, format.writeOptions);
  return format;
}

/** `options` have the names that Python's library for the format gives them. */
export function serialize(name: string, value: Value, options: Dict): string {
  return formatNamed(name, dict(), options).write(value, options);
}

export function deserialize(name: string, text: string, options: Dict = dict()): Value {
  return formatNamed(name, options, dict()).read(text, options);
}

/** Lays data over what a text holds. Nothing if it holds none. */
export function mergeInto(
  name: string,
  text: string,
  data: Value,
  readOptions: Dict,
  writeOptions: Dict,
): Merge | undefined {
  const format = formatNamed(name, readOptions, writeOptions);
  return text.trim() === '' ? undefined : format.merge(text, mergeable(data), readOptions, writeOptions);
}
