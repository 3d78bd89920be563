import {
  type Dict,
  dumpJson,
  dumpYaml,
  isList,
  isTruthy,
  parseJson,
  parseYaml,
  sortedEntries,
  str,
  t,
  type Value,
} from '@muster/values';
import { ExecutionError, NotSupportedError } from './errors.ts';
import { IniFile } from './files/ini.ts';

interface Format {
  readonly options: readonly string[];
  write(value: Value, options: Dict): string;
  read(text: string): Value;
}

const flagOf = (options: Dict, name: string): boolean | undefined => {
  const value = options.get(name) ?? null;
  return value === null ? undefined : isTruthy(value);
};
const numberOf = (options: Dict, name: string): number | undefined => t.int.optional().readAt(name, options.get(name));

const FORMATS: Record<string, Format> = {
  yaml: {
    options: ['default_flow_style', 'allow_unicode', 'indent', 'width', 'sort_keys', 'explicit_start'],
    write(value, options) {
      const text = dumpYaml(value, {
        flow: flagOf(options, 'default_flow_style') ?? null,
        allowUnicode: flagOf(options, 'allow_unicode') ?? false,
        sortKeys: flagOf(options, 'sort_keys') ?? true,
        indent: numberOf(options, 'indent'),
        width: numberOf(options, 'width'),
      });
      return (flagOf(options, 'explicit_start') ? '---\n' : '') + text.replace(/\n(\.\.\.\n)?$/, '');
    },
    read: (text) => parseYaml(text),
  },
  json: {
    options: ['indent', 'sort_keys', 'ensure_ascii', 'separators'],
    write(value, options) {
      const separators = options.get('separators');
      return dumpJson(value, {
        indent: numberOf(options, 'indent'),
        sortKeys: flagOf(options, 'sort_keys'),
        ensureAscii: flagOf(options, 'ensure_ascii') ?? false,
        separators: isList(separators) ? [str(separators[0] ?? ','), str(separators[1] ?? ':')] : undefined,
      });
    },
    read: parseJson,
  },
  configparser: {
    options: [],
    write: (value) =>
      sortedEntries(t.dict.read(value))
        .map(([section, options]) => {
          const entries = sortedEntries(t.dict.readAt(str(section), options));
          const lines = entries.map(
            ([key, each]) => `${str(key).toLowerCase()} = ${str(each).replaceAll('\n', '\n\t')}\n`,
          );
          return `[${str(section)}]\n${lines.join('')}\n`;
        })
        .join(''),
    read: (text) => new IniFile(text, '=').toDict(),
  },
};

function formatNamed(name: string): Format {
  const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
  if (!format) throw new NotSupportedError(`the serializer ${name}`);
  return format;
}

/** `options` have the names that Python's library for the format gives them. */
export function serialize(name: string, value: Value, options: Dict): string {
  const format = formatNamed(name);
  const unknown = [...options.keys()].map(str).filter((option) => !format.options.includes(option));
  if (unknown.length > 0) throw new ExecutionError(`the ${name} serializer does not take ${unknown.join(', ')}`);
  return format.write(value, options);
}

export function deserialize(name: string, text: string): Value {
  return formatNamed(name).read(text);
}
