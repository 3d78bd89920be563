import { ExecutionError } from '@muster/host';
import {
  anyValue,
  choiceParameters,
  chooseEntry,
  defineFunction,
  delimiter,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  maskLeaves,
  moot,
  valueAt,
  valuesAt,
} from '@muster/runtime';
import { type Dict, equals, isDict, isList, mergeDeep, type Schema, t, traverse, type Value } from '@muster/values';

function mergeOverDefault(fallback: Value, found: Value, mergeLists: boolean): Value {
  if (isDict(fallback) && isDict(found)) return mergeDeep(fallback, found, { mergeLists });
  if (!isList(fallback) || !isList(found)) return found;
  return [...fallback, ...found.filter((item) => !fallback.some((known) => equals(known, item)))];
}

/** The pillar that the minion holds, unless another environment's is asked for. */
async function pillarIn(
  context: FunctionContext,
  { pillarenv, saltenv }: { pillarenv: string | undefined; saltenv: string | undefined },
): Promise<Dict> {
  return (pillarenv ?? saltenv)
    ? (await context.services.data.compilePillar({ pillarenv, saltenv })).pillar
    : context.pillar;
}

export const unmask: Schema<boolean> = flag
  .defaultIfEmpty(true)
  .about('With False, the caller too gets the values masked. Events and listings always have them so.');

export function asAsked(asked: { readonly unmask: boolean }, value: Value): Value {
  return asked.unmask ? value : maskLeaves(value);
}

export function pillarFunctions(): ExecutionFunction[] {
  const fallback = anyValue('', 'What to return for a key that is not in the pillar.');
  const environments = { pillarenv: t.text.optional(), saltenv: t.text.optional() };
  const getter = (name: string): ExecutionFunction =>
    defineFunction({
      name,
      summary: 'Return one value of the pillar.',
      example: 'db:port 5432',
      quick: true,
      params: {
        key: t.text,
        default: fallback,
        merge: flag.default(false).about('Merges the value over the default.'),
        merge_nested_lists: flag.optional(),
        delimiter,
        ...environments,
        unmask,
      },
      async run(bound, context) {
        const { config } = context;
        const pillar = await pillarIn(context, bound);
        if (
          config.pillar_raise_on_missing &&
          bound.default === '' &&
          traverse(pillar, bound.key, bound.delimiter) === undefined
        ) {
          throw new ExecutionError(`the pillar has no ${bound.key}`);
        }
        const found = valueAt(pillar, bound.key, bound.delimiter, bound.default);
        if (!bound.merge || found === bound.default) return asAsked(bound, found);
        return asAsked(
          bound,
          mergeOverDefault(bound.default, found, bound.merge_nested_lists ?? config.pillar_merge_lists),
        );
      },
    });
  return [
    getter('pillar.get'),
    getter('pillar.fetch'),
    defineFunction({
      name: 'pillar.item',
      summary: 'Return the named keys of the pillar.',
      example: 'db:host db:port',
      quick: true,
      rest: t.text,
      options: { default: fallback, delimiter: delimiter.ifEmpty(':'), ...environments, unmask },
      run: async (bound, context) =>
        asAsked(bound, valuesAt(await pillarIn(context, bound), bound.rest, bound.delimiter, bound.default)),
    }),
    defineFunction({
      name: 'pillar.raw',
      summary: 'Return the pillar that the minion holds, or one top-level key of it.',
      quick: true,
      params: { key: t.text.optional(), unmask },
      run: ({ key, ...bound }, { pillar }) =>
        asAsked(bound, key === undefined ? pillar : pillar.has(key) ? (pillar.get(key) ?? null) : new Map()),
    }),
    defineFunction({
      name: 'pillar.keys',
      summary: 'List the keys of a dictionary in the pillar.',
      example: 'users',
      quick: true,
      params: { key: t.text, delimiter, unmask: moot('Keys are not masked.') },
      run(bound, { pillar }) {
        const found = traverse(pillar, bound.key, bound.delimiter);
        if (isDict(found)) return [...found.keys()];
        throw new ExecutionError(
          found === undefined ? `the pillar has no ${bound.key}` : `${bound.key} is not a dictionary`,
        );
      },
    }),
    defineFunction({
      name: 'pillar.ls',
      summary: 'List the top-level keys of the pillar.',
      quick: true,
      options: { unmask: moot('Keys are not masked.') },
      run: (_, { pillar }) => [...pillar.keys()],
    }),
    defineFunction({
      name: 'pillar.filter_by',
      summary: 'Pick the entry of a dictionary whose key matches a pillar value. Keys may be globs.',
      example: "'{prod: 8, dev: 1}' tier",
      quick: true,
      params: { lookup_dict: t.dict, pillar: t.text, ...choiceParameters() },
      run: (bound, { pillar }) => chooseEntry(bound.lookup_dict, traverse(pillar, bound.pillar, ':'), bound),
    }),
  ];
}
