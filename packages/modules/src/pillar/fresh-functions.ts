import { ExecutionError } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  each,
  type FunctionContext,
  moot,
  runtimeForRun,
  valuesAt,
} from '@muster/runtime';
import { type Dict, isDict, isList, t, typeName, type Value } from '@muster/values';
import { asAsked, unmask } from './functions.ts';

function obfuscated(value: Value): Value {
  if (isDict(value)) return new Map([...value].map(([key, member]) => [key, obfuscated(member)]));
  return isList(value) ? value.map(obfuscated) : `<${typeName(value)}>`;
}

interface Request {
  readonly rest: string[];
  readonly pillar: Dict | undefined;
  readonly pillarenv: string | undefined;
  readonly saltenv: string | undefined;
}

async function freshPillar({ rest, ...request }: Request, context: FunctionContext): Promise<Dict> {
  if (rest.length > 0 && !request.pillarenv) return valuesAt(context.pillar, rest, ':', '');
  // Within a state run the pillar is fresh already, and has the run's inline values.
  const isCurrent = !context.job && !request.pillar && !request.pillarenv && !request.saltenv;
  const { pillar } = isCurrent ? context : await runtimeForRun(context, { ...request, test: false });
  return rest.length > 0 ? valuesAt(pillar, rest, ':', '') : pillar;
}

/** The functions that compile the pillar, unlike those that read the one that the minion holds. */
export function freshPillarFunctions(): ExecutionFunction[] {
  const signature = {
    rest: t.text,
    options: {
      pillar: t.dict.secret().optional().about('Laid over the result.'),
      pillarenv: t.text.optional(),
      saltenv: t.text.optional(),
      unmask,
    },
  };
  const refresher = (name: string, summary: string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      params: {
        ...each('wait timeout', moot('It always waits for the new pillar.')),
        clean_cache: moot('The pillar is always compiled anew.'),
      },
      keywords: true,
      async run(_, { services }) {
        const errors = await services.data.refreshPillar();
        if (errors.length === 0) return true;
        throw new ExecutionError(`the pillar failed to compile, so the last good one stays: ${errors.join('; ')}`);
      },
    });
  return [
    ...['pillar.items', 'pillar.data'].map((name) =>
      defineFunction({
        name,
        summary: 'Compile the pillar and return it, or return the named keys.',
        ...signature,
        run: async (bound, context) => asAsked(bound, await freshPillar(bound, context)),
      }),
    ),
    defineFunction({
      name: 'pillar.obfuscate',
      summary: 'Compile the pillar and return it with each value replaced by its type.',
      ...signature,
      run: async (bound, context) => obfuscated(await freshPillar(bound, context)),
    }),
    refresher('saltutil.refresh_pillar', 'Replace the pillar that the minion holds. It returns once that is done.'),
    refresher('saltutil.pillar_refresh', 'The same as saltutil.refresh_pillar.'),
  ];
}
