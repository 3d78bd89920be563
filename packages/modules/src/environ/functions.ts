import { ExecutionError } from '@muster/host';
import {
  anyValue,
  defineFunction,
  type ExecutionFunction,
  flag,
  type MinionRuntime,
  oneOrMore,
  windowsOnly,
} from '@muster/runtime';
import { type Dict, dict, type InferFields, str, t } from '@muster/values';

export const environOptions = {
  false_unsets: flag.default(false).about('A value of False removes the variable, instead of emptying it.'),
  clear_all: flag.default(false).about('Every other variable counts as False.'),
  update_minion: flag.default(false).about('Also changes what the daemon gives to later jobs.'),
  permanent: windowsOnly,
};

type Options = Pick<InferFields<typeof environOptions>, 'false_unsets' | 'clear_all'>;

/** What each variable is to be. None removes one. */
export function wantedVariables(given: Dict, { false_unsets, clear_all }: Options): Dict {
  const others = clear_all ? Object.keys(process.env).map((name) => [name, false] as const) : [];
  return new Map(
    [...others, ...given].map(([name, value]) => {
      if (!/^[^=\0]+$/.test(str(name))) throw new ExecutionError(`${str(name)} is not the name of a variable`);
      return [str(name), value === false ? (false_unsets ? null : '') : str(value)];
    }),
  );
}

export async function setVariables({ services }: MinionRuntime, wanted: Dict, inDaemonToo: boolean): Promise<void> {
  for (const [name, value] of wanted) {
    if (value === null) delete process.env[str(name)];
    else process.env[str(name)] = str(value);
  }
  if (inDaemonToo) await services.daemon.updateEnvironment(wanted);
}

export function environFunctions(): ExecutionFunction[] {
  const fallback = anyValue('', 'For a variable that is not set.');
  return [
    defineFunction({
      name: 'environ.get',
      hasSecretReturn: true,
      summary: 'Give a variable of the environment.',
      example: 'PATH',
      params: { key: t.text, default: fallback },
      run: (bound) => process.env[bound.key] ?? bound.default,
    }),
    defineFunction({
      name: 'environ.item',
      hasSecretReturn: true,
      summary: 'Give some variables of the environment.',
      example: '[PATH,HOME]',
      params: { keys: oneOrMore, default: fallback },
      run: (bound) => new Map(bound.keys.map((key) => [key, process.env[key] ?? bound.default])),
    }),
    defineFunction({
      name: 'environ.items',
      hasSecretReturn: true,
      summary: 'Give the whole environment.',
      run: () => dict(process.env),
    }),
    defineFunction({
      name: 'environ.has_value',
      summary: 'Tell whether a variable is set, or has a given value.',
      example: 'http_proxy',
      params: { key: t.text, value: t.text.optional() },
      run: ({ key, value }) => (value === undefined ? process.env[key] !== undefined : process.env[key] === value),
    }),
    defineFunction({
      name: 'environ.setval',
      summary: 'Set a variable for the rest of this job.',
      example: 'LANG C',
      params: { key: t.text, val: t.any, false_unsets: environOptions.false_unsets, permanent: windowsOnly },
      async run({ key, val, false_unsets }, context) {
        await setVariables(context, wantedVariables(new Map([[key, val]]), { false_unsets, clear_all: false }), false);
        return process.env[key] ?? null;
      },
    }),
    defineFunction({
      name: 'environ.setenv',
      summary: 'Set variables for the rest of this job.',
      example: "'{LANG: C}' update_minion=True",
      params: { environ: t.dict, ...environOptions },
      async run(bound, context) {
        const wanted = wantedVariables(bound.environ, bound);
        await setVariables(context, wanted, bound.update_minion);
        return wanted;
      },
    }),
  ];
}
