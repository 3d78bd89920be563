import { failed, unchanged } from '@muster/states';
import { type Dict, dict, equals, isDict, isList, lookUp, mergeDeep, t, traverse, type Value } from '@muster/values';
import { fileMode } from '../../files/access.ts';
import { fixedContents } from '../../files/contents.ts';
import { blankable, optionalText } from '../../files/parameters.ts';
import { isFile, lookThrough } from '../../files/paths.ts';
import { encodeText } from '../../files/text.ts';
import { readTextFile } from '../../files/text-file.ts';
import { flag, unused } from '../../parameters.ts';
import { deserialize, serialize } from '../../serializers.ts';
import { defineState, type State } from '../define.ts';
import { wholeFile } from './managed.ts';
import { ownerFrom } from './parameters.ts';
import { planRegularFile } from './regular-file.ts';

const DEFAULT_OPTIONS: Readonly<Record<string, Record<string, Value>>> = {
  yaml: { default_flow_style: false },
  json: { indent: 2, separators: [',', ': '], sort_keys: true },
};

const options = t.custom<Dict>('a dictionary, or a list of such', (value) => {
  const parts = isList(value) ? value : [value];
  return parts.every(isDict) ? new Map(parts.flatMap((part) => [...part])) : undefined;
});

/** What a merge changed. It removes nothing. */
function dataDiff(before: Dict, after: Dict): Dict {
  const diff: Dict = new Map();
  for (const [key, value] of after) {
    const old = lookUp(before, key);
    if (old !== undefined && equals(old, value)) continue;
    diff.set(
      key,
      isDict(old) && isDict(value)
        ? dataDiff(old, value)
        : dict({ old: old === undefined ? '<_null_>' : old, new: value }),
    );
  }
  return diff;
}

export function serializeState(): State {
  return defineState({
    name: 'file.serialize',
    summary: 'Make sure a file holds some data as YAML, JSON or INI.',
    params: {
      ...wholeFile,
      mode: blankable(fileMode),
      dataset: t.any.unlisted().optional(),
      dataset_pillar: optionalText.about('The pillar key that holds the data.'),
      serializer: optionalText.about('yaml, which is the default, json or configparser.'),
      formatter: optionalText.about('An older name for serializer.'),
      serializer_opts: options.optional().about('Options such as indent and sort_keys.'),
      deserializer_opts: unused,
      merge_if_exists: flag.default(false).about('Lays the data over what the file already holds.'),
    },
    async plan(args, context) {
      const { name: path, dataset, dataset_pillar: pillarKey, encoding } = args;
      if ((dataset === undefined) === (pillarKey === undefined))
        return failed('Give one of dataset and dataset_pillar');
      if (args.serializer && args.formatter) return failed('Give only one of serializer and formatter');
      if (!args.create && !lookThrough(path)) return unchanged(`${path} does not exist, and create is False`);
      const format = (args.serializer ?? args.formatter ?? 'yaml').toLowerCase();
      let data = pillarKey === undefined ? dataset : traverse(context.pillar, pillarKey);
      if (data === undefined) return failed(`There is no pillar key ${pillarKey}`);
      let diff: Dict | undefined;
      const oldText = args.merge_if_exists && isFile(path) ? readTextFile(path, args).text : '';
      const old = oldText.trim() === '' ? null : deserialize(format, oldText);
      if (old !== null) {
        if (!isDict(old) || !isDict(data)) return failed(`Only dictionaries can be merged, in ${path} and in the data`);
        data = mergeDeep(old, data);
        diff = dataDiff(old, data);
      }
      const text = serialize(
        format,
        data,
        new Map([...dict(DEFAULT_OPTIONS[format]), ...(args.serializer_opts ?? [])]),
      );
      return planRegularFile(
        {
          path,
          contents:
            diff?.size === 0 ? undefined : fixedContents(encodeText(`${text}\n`, encoding, args.encoding_errors)),
          describe: diff && (() => diff),
          access: { ...(await ownerFrom(args, context)), mode: args.mode },
          makedirs: args.makedirs,
          dirMode: args.dir_mode,
          showChanges: args.show_changes,
          backup: args.backup,
          check: args,
        },
        context,
      );
    },
  });
}
