import { type Dict, dumpJson, isList, mergeDeep, parseJson, str, type Value } from '@muster/values';
import { type Format, flagOf, mergeable, numberOf } from './format.ts';

function write(value: Value, options: Dict): string {
  const separators = options.get('separators');
  return dumpJson(value, {
    indent: numberOf(options, 'indent'),
    sortKeys: flagOf(options, 'sort_keys'),
    ensureAscii: flagOf(options, 'ensure_ascii') ?? false,
    separators: isList(separators) ? [str(separators[0] ?? ','), str(separators[1] ?? ':')] : undefined,
  });
}

export const json: Format = {
  writeOptions: ['indent', 'sort_keys', 'ensure_ascii', 'separators'],
  readOptions: [],
  write,
  read: (text) => parseJson(text),
  merge(text, data, _, options) {
    const held = parseJson(text);
    if (held === null) return undefined;
    const before = mergeable(held);
    // In JSON the key 80 is "80", and must not be written beside it.
    const after = mergeDeep(before, mergeable(parseJson(dumpJson(data))));
    return { before, after, text: write(after, options) };
  },
};
