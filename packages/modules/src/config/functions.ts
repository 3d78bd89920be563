import { hasReferences, isSdbReference } from '@muster/config';
import {
  anyValue,
  defineFunction,
  delimiter,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  optionsOf,
  SdbAccess,
  settingSources,
} from '@muster/runtime';
import { type Dict, globMatch, isDict, mergeDeep, str, t, traverse, type Value } from '@muster/values';

/** `values` run from the highest precedence down. A value that is not a dictionary hides those below it. */
function mergeDown(values: readonly Value[], mergeLists: boolean): Value | undefined {
  if (values.length === 0) return undefined;
  return values.reduceRight((lower, upper) =>
    isDict(lower) && isDict(upper) ? mergeDeep(lower, upper, { mergeLists }) : upper,
  );
}

/** A reference in the grains or the pillar counts only if it is the value itself. An option may have one at any depth. */
function resolvedValue(context: FunctionContext, value: Value, key = ''): Value | Promise<Value> {
  const mayRefer = isSdbReference(value) || hasReferences(context.config.opts, key);
  return mayRefer ? new SdbAccess(context).resolved(value) : value;
}

function entriesWhere(sources: readonly Dict[], wanted: (key: string) => boolean): Dict {
  return new Map(sources.toReversed().flatMap((source) => [...source].filter(([key]) => wanted(str(key)))));
}

export function configFunctions(): ExecutionFunction[] {
  const omit = flag.default(false);
  return [
    defineFunction({
      name: 'config.get',
      hasSecretReturn: true,
      summary: "Look a setting up in the minion's options, then its grains, then its pillar.",
      example: 'nginx:port 80',
      quick: true,
      params: {
        key: t.text,
        default: anyValue('', 'What to return for a setting that is nowhere.'),
        delimiter,
        merge: t.text.optional().about('With recurse, dictionaries from all the places are merged.'),
        omit_opts: omit,
        omit_pillar: omit,
        omit_master: omit,
        omit_grains: omit,
      },
      run(bound, context) {
        const found = settingSources(context, bound)
          .map((source) => traverse(source, bound.key, bound.delimiter))
          .filter((value) => value !== undefined);
        const merges = bound.merge !== undefined && bound.merge !== 'overwrite';
        const value = merges ? mergeDown(found, context.config.opts.get('pillar_merge_lists') === true) : found[0];
        return value === undefined ? bound.default : resolvedValue(context, value, bound.key.split(bound.delimiter)[0]);
      },
    }),
    defineFunction({
      name: 'config.option',
      hasSecretReturn: true,
      summary: "Look a top-level setting up in the minion's options, then its grains, then its pillar.",
      example: 'redis.host',
      quick: true,
      params: {
        value: t.text,
        default: t.any.optional(),
        omit_opts: omit,
        omit_grains: omit,
        omit_pillar: omit,
        omit_master: omit,
        omit_all: omit,
        wildcard: flag.default(false).about('Reads the name as a glob and returns a dictionary.'),
      },
      run(bound, context) {
        const sources = bound.omit_all ? [] : settingSources(context, bound);
        if (bound.wildcard) {
          const matches = entriesWhere(sources, (key) => globMatch(bound.value, key));
          return matches.size > 0 ? matches : (bound.default ?? matches);
        }
        const found = sources.find((source) => source.has(bound.value))?.get(bound.value);
        return found === undefined ? (bound.default ?? '') : resolvedValue(context, found, bound.value);
      },
    }),
    defineFunction({
      name: 'config.backup_mode',
      summary: 'Return the given backup mode, or else the configured one.',
      quick: true,
      params: { backup: t.text.default('') },
      run: ({ backup }, { config }) => backup || config.backup_mode,
    }),
    defineFunction({
      name: 'config.manage_mode',
      summary: "Return a file's mode with four digits.",
      example: '644',
      quick: true,
      params: { mode: t.text.optional() },
      run: ({ mode }) => mode?.replace(/^["']*0*o?|["']+$/g, '').padStart(4, '0') ?? null,
    }),
    defineFunction({
      name: 'config.valid_fileproto',
      summary: 'Say whether an address has a scheme that Salt knows for sources. Not all of those work here.',
      example: 'salt://motd',
      quick: true,
      params: { uri: t.text },
      run: ({ uri }) => /^(salt|file|https?|ftp|s3|swift):/i.test(uri),
    }),
    defineFunction({
      name: 'config.dot_vals',
      hasSecretReturn: true,
      summary: 'Return the options whose names start with a prefix and a dot.',
      example: 'redis',
      quick: true,
      params: { value: t.text },
      run: ({ value }, context) =>
        entriesWhere(settingSources(context, { omit_grains: true, omit_pillar: true }), (key) =>
          key.startsWith(`${value}.`),
        ),
    }),
    defineFunction({
      name: 'config.items',
      hasSecretReturn: true,
      summary: "Return all the minion's options.",
      quick: true,
      run: (_, context) => optionsOf(context),
    }),
  ];
}
