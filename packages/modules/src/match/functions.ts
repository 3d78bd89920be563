import { ExecutionError } from '@muster/host';
import {
  anyValue,
  defineFunction,
  delimiter,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  whyUndecided,
} from '@muster/runtime';
import { compileTarget } from '@muster/targeting';
import { type Dict, isDict, isList, isTruthy, mergeDeep, t, type Value } from '@muster/values';

interface Question {
  readonly minion_id?: string | undefined;
  readonly delimiter?: string;
}

/** Whether a target selects this minion. It throws where the minion's data cannot tell. */
export function matches(
  { config, grains, pillar }: FunctionContext,
  tgt: Value,
  kind: string,
  question: Question = {},
): boolean {
  const target = compileTarget(tgt, kind, { delimiter: question.delimiter, nodegroups: config.nodegroups });
  const verdict = target.matches({ id: question.minion_id ?? config.id, grains, pillar });
  if (verdict === undefined) throw new ExecutionError(whyUndecided({ grains, pillar }, tgt));
  return verdict;
}

function mergedOver(entry: Value, merge: Dict | undefined, mergeLists: boolean): Value {
  if (!merge?.size) return entry;
  if (entry !== null && !isDict(entry)) throw new ExecutionError('the chosen entry is not a dictionary');
  return entry ? mergeDeep(entry, merge, { mergeLists }) : merge;
}

export function matchFunctions(): ExecutionFunction[] {
  const minion_id = t.text.optional().about("An id to test in place of this minion's.");
  const tgt_type = t.text.default('compound');
  const mergeOptions = {
    merge: t.dict.optional().about('Merged over the chosen entry.'),
    merge_lists: flag.default(false),
  };
  const summaryFor = (kind: string): string => `Say whether a ${kind} target selects this minion.`;
  return [
    ...['glob', 'pcre', 'list', 'compound', 'ipcidr'].map((kind) =>
      defineFunction({
        name: `match.${kind}`,
        summary: summaryFor(kind),
        params: { tgt: t.any, minion_id },
        run: (bound, context) => matches(context, bound.tgt, kind, bound),
      }),
    ),
    ...['grain', 'grain_pcre', 'pillar', 'pillar_pcre'].map((kind) =>
      defineFunction({
        name: `match.${kind}`,
        summary: summaryFor(kind),
        params: { tgt: t.text, delimiter },
        run: (bound, context) => matches(context, bound.tgt, kind, bound),
      }),
    ),
    defineFunction({
      name: 'match.filter_by',
      summary: 'Pick the first entry of a dictionary whose key is a target that selects this minion.',
      params: {
        lookup: t.dict,
        tgt_type,
        minion_id,
        ...mergeOptions,
        default: t.text.default('default').ifEmpty('').about('The key of the entry to take when none matches.'),
      },
      run(bound, context) {
        const found = [...bound.lookup].find(
          ([key]) => key !== bound.default && matches(context, key, bound.tgt_type, bound),
        );
        if (!found) return bound.lookup.get(bound.default) ?? null;
        return mergedOver(found[1], bound.merge, bound.merge_lists);
      },
    }),
    defineFunction({
      name: 'match.ifelse',
      summary: 'Take pairs of a target (or True or False) and a value, then a default, and pick the first that holds.',
      example: "'web*' nginx 'G@os:Debian' apache2 httpd",
      rest: anyValue(null, 'Conditions and values in turn, and last the default.'),
      options: { tgt_type, minion_id, ...mergeOptions },
      run({ rest, ...bound }, context) {
        if (rest.length % 2 === 0) throw new ExecutionError('give pairs of a condition and a value, then a default');
        for (let index = 0; index < rest.length - 1; index += 2) {
          const [condition = null, value = null] = rest.slice(index);
          const holds = typeof condition === 'boolean' ? condition : matches(context, condition, bound.tgt_type, bound);
          if (holds) return mergedOver(value, bound.merge, bound.merge_lists);
        }
        return rest.at(-1) ?? null;
      },
    }),
    defineFunction({
      name: 'match.search_by',
      summary: 'List the keys of a dictionary under which some target selects this minion. None if there are none.',
      params: { lookup: t.dict, tgt_type, minion_id },
      run(bound, context) {
        const selects = (targets: Value): boolean =>
          (isList(targets) ? targets : [targets]).some((tgt) => matches(context, tgt, bound.tgt_type, bound));
        const keys = [...bound.lookup]
          .filter(([, targets]) => isTruthy(targets) && selects(targets))
          .map(([key]) => key);
        return keys.length > 0 ? keys : null;
      },
    }),
  ];
}
