import { builtinRunners } from '../packages/master/src/runners/table.ts';
import { wheelFunctions } from '../packages/master/src/runners/wheel.ts';
import { builtinTables } from '../packages/modules/src/index.ts';
import { marksOf } from '../packages/runtime/src/index.ts';
import type { Marks } from '../packages/runtime/src/masking/marks.ts';

function isMarked([, marks]: [string, Marks]): boolean {
  return Object.values(marks).some((each) => each !== undefined);
}

/** The source of the table by which the master masks calls without loading the functions. */
export function secretMarksSource(): string {
  const tables = { '': builtinTables().functions, 'runner.': builtinRunners(), 'wheel.': wheelFunctions() };
  const rows = Object.entries(tables)
    .flatMap(([prefix, table]) => [...table.values()].map((row): [string, Marks] => [prefix + row.name, marksOf(row)]))
    .filter(isMarked)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const named = [...builtinTables().states().values()]
    .flatMap((state) => Object.entries(marksOf(state).named ?? {}))
    .sort();
  return `// \`npm run docs\` writes this file from the schemas.
import type { Marks } from './marks.ts';

export const BUILTIN_MARKS: Readonly<Record<string, Marks>> = {
${rows.map(([name, marks]) => `'${name}': ${JSON.stringify(marks)},`).join('\n')}
};

/** Of all states together, since a state's arguments are always named. */
export const STATE_MARKS: Marks = ${JSON.stringify({ named: Object.fromEntries(named) })};
`;
}
