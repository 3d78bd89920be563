import { defineFunction, type ExecutionFunction, type FunctionContext, renderText } from '@muster/runtime';
import { parseJson, t, type Value } from '@muster/values';

/** Renders a statement that gives `loaded` a value from the file `path`. */
async function loadWith(
  statement: string,
  variables: Record<string, string>,
  context: FunctionContext,
): Promise<Value> {
  const text = `${statement}{{ loaded | tojson }}`;
  return parseJson(await renderText(context, { text, engine: 'jinja', variables: new Map(Object.entries(variables)) }));
}

/** For seeing what a formula's files come to on a minion. */
export function jinjaFunctions(): ExecutionFunction[] {
  const path = t.text.about('The path within the state tree.');
  const importer = (format: string): ExecutionFunction =>
    defineFunction({
      name: `jinja.import_${format}`,
      hasSecretReturn: true,
      summary: `Return what import_${format} makes of a file.`,
      example: `nginx/defaults.${format}`,
      params: { path },
      run: (bound, context) => loadWith(`{% import_${format} path__ as loaded %}`, { path__: bound.path }, context),
    });
  return [
    importer('yaml'),
    importer('json'),
    defineFunction({
      name: 'jinja.load_map',
      hasSecretReturn: true,
      summary: 'Return one variable of a Jinja file.',
      example: 'nginx/map.jinja nginx',
      params: {
        path,
        value: t.text.refined('the name of a variable', (name) => (/^\w+$/.test(name) ? name : undefined)),
      },
      run: ({ path, value }, context) =>
        loadWith(`{% from path__ import ${value} as loaded %}`, { path__: path }, context),
    }),
  ];
}
