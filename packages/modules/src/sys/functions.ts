import {
  borrow,
  type Documented,
  defaultOf,
  defineFunction,
  documentationOf,
  type ExecutionFunction,
  type MinionRuntime,
} from '@muster/runtime';
import { globMatch, type Plain, t, toValue, tuple } from '@muster/values';

type Rows = ReadonlyMap<string, Documented>;

const moduleOf = (name: string): string => name.replace(/\..*/, '');

export function moduleNames(functions: Rows): string[] {
  return [...new Set([...functions.keys()].map(moduleOf))].sort();
}

/** The table, with all that is borrowed for the patterns. */
async function tableFor(
  runtime: MinionRuntime,
  kind: 'modules' | 'states',
  patterns: readonly string[],
): Promise<Rows> {
  for (const pattern of patterns.length > 0 ? patterns : ['*']) {
    const module = moduleOf(pattern);
    await borrow(runtime, kind, /[*?[]/.test(module) ? '*' : pattern.includes('.') ? pattern : `${module}.*`);
  }
  return kind === 'modules' ? runtime.tables.functions : runtime.tables.states();
}

/** The functions that any pattern picks, by name. A pattern is a glob, or the name of a module or function. */
function selected(functions: Rows, patterns: readonly string[]): Documented[] {
  const picks = (name: string, pattern: string): boolean =>
    globMatch(pattern, name) || moduleOf(name) === pattern.replace(/\.$/, '');
  return [...functions.values()]
    .filter(({ name }) => patterns.length === 0 || patterns.some((pattern) => picks(name, pattern)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function selectedModules(functions: Rows, patterns: readonly string[]): string[] {
  return moduleNames(functions).filter(
    (name) => patterns.length === 0 || patterns.some((pattern) => globMatch(pattern, name)),
  );
}

function argspecOf({
  params = {},
  options = {},
  rest,
  keywords,
  parameters: names = Object.keys(params),
}: Documented): Plain {
  const defaults = Object.values(params)
    .map(defaultOf)
    .filter((value) => value !== undefined);
  return {
    args: names.length > 0 ? [...names] : null,
    defaults: defaults.length > 0 ? tuple(defaults) : null,
    varargs: rest ? true : null,
    kwargs: keywords || Object.keys(options).length > 0 ? true : null,
  };
}

export function sysFunctions(): ExecutionFunction[] {
  const patterns = t.text.about('Globs, or names of modules or functions. With none, everything is shown.');
  return [
    defineFunction({
      name: 'sys.doc',
      summary: 'Return the documentation of functions.',
      example: 'cmd.run grains',
      rest: patterns,
      run: async ({ rest }, context) =>
        new Map(
          selected(await tableFor(context, 'modules', rest), rest).map((row) => [row.name, documentationOf(row)]),
        ),
    }),
    defineFunction({
      name: 'sys.list_functions',
      summary: 'List the names of functions.',
      example: "'cmd.run*'",
      rest: patterns,
      keywords: true,
      readOnly: true,
      run: async ({ rest }, context) =>
        selected(await tableFor(context, 'modules', rest), rest).map(({ name }) => name),
    }),
    defineFunction({
      name: 'sys.list_modules',
      summary: 'List the names of modules.',
      example: "'s*'",
      rest: patterns,
      run: async ({ rest }, context) => selectedModules(await tableFor(context, 'modules', rest), rest),
    }),
    defineFunction({
      name: 'sys.state_doc',
      summary: 'Return the documentation of state functions.',
      example: 'file.managed',
      rest: patterns,
      run: async ({ rest }, context) =>
        new Map(
          selected(await tableFor(context, 'states', rest), rest).map((row) => [row.name, documentationOf(row, null)]),
        ),
    }),
    defineFunction({
      name: 'sys.list_state_functions',
      summary: 'List the names of state functions.',
      example: 'file',
      rest: patterns,
      keywords: true,
      readOnly: true,
      run: async ({ rest }, context) => selected(await tableFor(context, 'states', rest), rest).map(({ name }) => name),
    }),
    defineFunction({
      name: 'sys.list_state_modules',
      summary: 'List the names of state modules.',
      rest: patterns,
      run: async ({ rest }, context) => selectedModules(await tableFor(context, 'states', rest), rest),
    }),
    defineFunction({
      name: 'sys.state_argspec',
      summary: 'Return the parameters of state functions and their defaults.',
      example: 'file.managed',
      params: { module: t.text.default('') },
      run: async ({ module }, context) =>
        new Map(
          selected(await tableFor(context, 'states', module ? [module] : []), module ? [module] : []).map((row) => [
            row.name,
            toValue(argspecOf(row)),
          ]),
        ),
    }),
    defineFunction({
      name: 'sys.argspec',
      summary: 'Return the parameters of functions and their defaults.',
      example: 'cmd.run',
      params: { module: t.text.default('') },
      run: async ({ module }, context) =>
        new Map(
          selected(await tableFor(context, 'modules', module ? [module] : []), module ? [module] : []).map((row) => [
            row.name,
            toValue(argspecOf(row)),
          ]),
        ),
    }),
  ];
}
