import { dumpJson, dumpYaml, type JsonOptions, parseJson, parseYaml, type Value } from '@muster/values';
import { checkCharacters } from '../limits.ts';
import { asInteger, asMapping, asText, plainOf, textOf } from '../python/convert.ts';
import { type Datum, isMapping, listOf, refuse, TemplateObject, truth, UndefinedFault } from '../python/datum.ts';
import { type Natives, native } from '../python/native.ts';
import { prettyPrinted } from '../python/pprint.ts';
import { repeated, strip } from '../python/text.ts';
import { toXml } from './xml.ts';

/** Data that holds an undefined value gives that value, which `default` can still replace. */
function serialized(value: Datum, write: (value: Value) => string): Datum {
  try {
    return write(plainOf(value));
  } catch (error) {
    if (error instanceof UndefinedFault) return error.value;
    throw error;
  }
}

function toYaml(value: Datum, flow: Datum = true): Datum {
  return serialized(value, (plain) => strip(dumpYaml(plain, { flow: flow === null ? null : truth(flow) })));
}

function toJson(value: Value, indent: Datum, options: JsonOptions): string {
  if (indent === null) return dumpJson(value, options);
  const step = typeof indent === 'string' ? indent : repeated(' ', asInteger(indent));
  let size = 0;
  // No line of JSON starts within a string, so its leading spaces are all indentation.
  return dumpJson(value, { ...options, indent: 1 }).replace(/(?<=\n) +/g, ({ length }) => {
    size = checkCharacters(size + length * step.length);
    return step.repeat(length);
  });
}

function toEmbeddableJson(
  value: Datum,
  indent: Datum = null,
  sortKeys: Datum = false,
  isAscii: Datum = true,
  separators: Datum = null,
): Datum {
  const [comma = ', ', colon = ': '] = separators === null ? [] : listOf(separators).map(asText);
  const options: JsonOptions = {
    sortKeys: truth(sortKeys),
    ensureAscii: truth(isAscii),
    ...(separators !== null && { separators: [comma, colon] }),
  };
  return serialized(value, (plain) =>
    toJson(plain, indent, options).replace(/[<>&']/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`),
  );
}

function doubleQuoted(text: string): string {
  // A control character in front makes the emitter choose double quotes, and is then taken out.
  return `"${dumpYaml(`\0${text}`, { width: -1, allowUnicode: false }).slice('"\\0'.length, -1)}`;
}

function yamlScalar(datum: Datum): string {
  const value = plainOf(datum);
  if (typeof value === 'string') return doubleQuoted(value);
  return isMapping(value) || Array.isArray(value) ? refuse(value, 'a scalar') : strip(dumpYaml(value));
}

/** Text, or an imported template, which stands for its text. */
function sourceText(value: Datum): string {
  return asText(value instanceof TemplateObject ? value.plain() : value);
}

export const SERIALIZER_FILTERS: Natives = {
  yaml: native('value flow_style?', toYaml),
  json: native('value sort_keys? indent?', (value, sortKeys = true, indent = null) =>
    serialized(value, (plain) => toJson(plain, indent, { sortKeys: truth(sortKeys) })),
  ),
  tojson: native('val indent? sort_keys? ensure_ascii? separators?', toEmbeddableJson),
  xml: native('value', toXml),
  python: native('value', prettyPrinted),
  pprint: native('value', prettyPrinted),
  dict_to_sls_yaml_params: native('value flow_style?', (mapping, flow = false) =>
    toYaml(
      Array.from(asMapping(mapping), (entry) => new Map([entry])),
      flow,
    ),
  ),
  yaml_dquote: native('text', (value) => doubleQuoted(textOf(value))),
  yaml_squote: native('text', (value) => `'${textOf(value).replaceAll("'", "''").replace(/\n+/g, '\n$&')}'`),
  yaml_encode: native('data', yamlScalar),
  load_yaml: native('value', (value) => parseYaml(sourceText(value))),
  load_json: native('value', (value) => parseJson(sourceText(value))),
  load_text: native('value', (value) => (value instanceof TemplateObject ? value.plain() : value)),
};
