import { readFileSync } from 'node:fs';
import { endingOf, fileMode, isFile, lookThrough, readTextFile, storedText, withEnding } from '@muster/host';
import {
  blankable,
  defineState,
  each,
  fixedContents,
  flag,
  type Merge,
  mergeInto,
  moot,
  optionalText,
  type Plan,
  type PlanContext,
  type State,
  serialize,
  unsupported,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import {
  type Dict,
  dict,
  equals,
  type InferFields,
  isDict,
  isList,
  isTruthy,
  lookUp,
  t,
  traverse,
  type Value,
} from '@muster/values';
import { propertyList } from '../plist.ts';
import { ownerFrom } from './parameters.ts';
import { planRegularFile } from './regular-file.ts';
import { wantedContents, wholeFile } from './whole-file.ts';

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

const params = {
  ...wholeFile,
  mode: blankable(fileMode),
  dataset: t.any.unlisted().optional(),
  dataset_pillar: optionalText.about('The pillar key that holds the data.'),
  serializer: optionalText.about('yaml, which is the default, json, configparser or plist.'),
  formatter: optionalText.about('An older name for serializer.'),
  serializer_opts: blankable(options).about('Options such as indent and sort_keys.'),
  deserializer_opts: blankable(options).about('Options for reading the file that is merged, such as delimiters.'),
  merge_if_exists: flag.default(false).about('Lays the data over what the file already holds.'),
  ...each('seuser serole setype serange', unsupported(null, 'A file.managed with selinux and no source sets a label.')),
  ...each(
    'keep_mode verify_ssl use_etag source_hash_sig signed_by_any signed_by_all keyring gnupghome sig_backend',
    moot('It is about a source, and there is none.'),
  ),
};

type Arguments = InferFields<typeof params>;

interface Serialized {
  readonly bytes: Buffer;
  /** Only of a merge. */
  readonly merge?: Pick<Merge, 'before' | 'after'> | undefined;
}

function asText(format: string, data: Value, merges: boolean, args: Arguments): Serialized {
  const { name: path, encoding, deserializer_opts = dict(), serializer_opts = dict() } = args;
  const usual = { ...DEFAULT_OPTIONS[format], ...(format === 'yaml' && encoding && { allow_unicode: true }) };
  const options = new Map([...dict(usual), ...serializer_opts]);
  const stored = merges ? readTextFile(path, args) : storedText(Buffer.alloc(0), args);
  const merge = merges ? mergeInto(format, stored.text, data, deserializer_opts, options) : undefined;
  const text = `${merge?.text ?? serialize(format, data, options)}\n`;
  return { bytes: stored.encode(withEnding(text, endingOf(stored.text))), merge };
}

async function planSerialized(args: Arguments, context: PlanContext): Promise<Plan> {
  const { name: path, dataset, dataset_pillar: pillarKey } = args;
  if (!args.create && !lookThrough(path)) return unchanged(`${path} does not exist, and create is False`);
  if (pillarKey === undefined ? dataset === undefined : isTruthy(dataset ?? null))
    return failed('Give one of dataset and dataset_pillar');
  if (args.serializer && args.formatter) return failed('Give only one of serializer and formatter');
  const format = (args.serializer ?? args.formatter ?? 'yaml').toLowerCase();
  const data = pillarKey === undefined ? dataset : traverse(context.pillar, pillarKey);
  if (data === undefined || data === null) return failed(`The pillar key ${pillarKey} is missing or empty`);
  const merges = args.merge_if_exists && isFile(path);
  const { bytes, merge } =
    format === 'plist'
      ? propertyList(data, merges ? readFileSync(path) : undefined, args.serializer_opts ?? dict())
      : asText(format, data, merges, args);
  const diff = merge && dataDiff(merge.before, merge.after);
  const plan = await planRegularFile(
    {
      path,
      ...wantedContents(diff?.size === 0 ? undefined : fixedContents(bytes), args),
      describe: diff && (() => diff),
      access: { ...(await ownerFrom(args, context)), mode: args.mode },
      makedirs: args.makedirs,
      dirMode: args.dir_mode,
      check: args,
    },
    context,
  );
  if (args.merge_if_exists || !args.deserializer_opts) return plan;
  return { ...plan, warnings: ['deserializer_opts has no use without merge_if_exists.'] };
}

export function serializeState(): State {
  return defineState({
    name: 'file.serialize',
    summary: 'Make sure a file holds some data as YAML, JSON, INI or a property list.',
    params,
    plan: planSerialized,
  });
}
