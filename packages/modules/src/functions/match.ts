import { compileTarget } from '@muster/targeting';
import { isDict, isList, isTruthy, mergeDeep, t, type Value } from '@muster/values';
import type { FunctionContext } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { delimiter, flag } from '../parameters.ts';

interface Question {
  readonly minion_id?: string | undefined;
  readonly delimiter?: string;
}

function matches({ config, grains, pillar }: FunctionContext, tgt: Value, kind: string, question: Question): boolean {
  const target = compileTarget(tgt, kind, { delimiter: question.delimiter, nodegroups: config.nodegroups });
  return target.matches({ id: question.minion_id ?? config.id, grains, pillar });
}

export function matchFunctions(): ExecutionFunction[] {
  const minion_id = t.text.optional().about("An id to test in place of this minion's.");
  const tgt_type = t.text.default('compound');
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
        merge: t.dict.optional().about('Merged over the chosen entry.'),
        merge_lists: flag.default(false),
        default: t.text.default('default').about('The key of the entry to take when none matches.'),
      },
      run(bound, context) {
        const found = [...bound.lookup].find(
          ([key]) => key !== bound.default && matches(context, key, bound.tgt_type, bound),
        );
        if (!found) return bound.lookup.get(bound.default) ?? null;
        const [, entry] = found;
        if (!bound.merge?.size) return entry;
        if (entry !== null && !isDict(entry)) throw new ExecutionError('the chosen entry is not a dictionary');
        return entry ? mergeDeep(entry, bound.merge, { mergeLists: bound.merge_lists }) : bound.merge;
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
