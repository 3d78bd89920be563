import { defineFunction, type ExecutionFunction, type Tables } from '@muster/runtime';
import { globMatch, t } from '@muster/values';

function functionsOf(tables: Tables, patterns: readonly string[]): { name: string; summary: string }[] {
  const picks = (name: string, pattern: string): boolean =>
    globMatch(pattern, name) || name.startsWith(`${pattern.replace(/\.$/, '')}.`);
  return [...tables.returners().values()]
    .flatMap(({ functions }) => functions)
    .filter(({ name }) => patterns.length === 0 || patterns.some((pattern) => picks(name, pattern)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function returnerFunctions(): ExecutionFunction[] {
  const rest = t.text.about('Globs, or names of returners or their functions. With none, everything is shown.');
  return [
    defineFunction({
      name: 'sys.list_returners',
      summary: 'List the names of returners.',
      rest,
      run: ({ rest }, { tables }) =>
        [...tables.returners().keys()]
          .filter((name) => rest.length === 0 || rest.some((pattern) => globMatch(pattern, name)))
          .sort(),
    }),
    defineFunction({
      name: 'sys.list_returner_functions',
      summary: 'List the functions of returners.',
      example: 'syslog',
      rest,
      keywords: true,
      readOnly: true,
      run: ({ rest }, { tables }) => functionsOf(tables, rest).map(({ name }) => name),
    }),
    defineFunction({
      name: 'sys.returner_doc',
      summary: 'Return the summaries of the functions of returners.',
      example: 'syslog',
      rest,
      run: ({ rest }, { tables }) => new Map(functionsOf(tables, rest).map(({ name, summary }) => [name, summary])),
    }),
  ];
}
