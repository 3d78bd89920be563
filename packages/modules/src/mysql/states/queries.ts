import { dirname } from 'node:path';
import { decodeText, isFile, isFolder } from '@muster/host';
import {
  blankable,
  defineState,
  type FunctionContext,
  flag,
  type Plan,
  type PlanContext,
  planSteps,
  readSource,
  routine,
  type State,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type InferFields, isDict, messageOf, t, toValue } from '@muster/values';
import { editGrains } from '../../grains/index.ts';
import { connectionParameters, type QueryResult } from '../server.ts';
import { databaseFacts, withServer } from './support.ts';

const parameters = {
  name: t.text,
  database: t.text.ifEmpty(''),
  output: blankable(t.text).about('A file for the result, or the word grain.'),
  grain: blankable(t.text).about('With output: grain, the grain for the result.'),
  key: blankable(t.text).about('Stores the result under this key of the grain.'),
  overwrite: flag.default(true).about('With False, the SQL is not run if its output exists.'),
  check_db_exists: flag.default(true),
  ...connectionParameters,
};

type Query = InferFields<typeof parameters>;

interface Output {
  /** As `changes` names it. */
  readonly place: string;
  readonly exists: boolean;
  store(acting: FunctionContext, result: QueryResult): Promise<void>;
}

function recordsOf({ columns, results }: { columns: string[]; results: string[][] }): Record<string, string>[] {
  return results.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index] ?? ''])));
}

function fileOutput(path: string): Output | Plan {
  if (!isFolder(dirname(path))) return blocked(`The folder of the output ${path} does not exist`);
  const store = async ({ host }: FunctionContext, result: QueryResult): Promise<void> => {
    const fields = ('results' in result ? recordsOf(result) : [result]).flatMap((record) => Object.entries(record));
    await host.replaceFile(path, fields.map(([name, value]) => `${name}:${value}\n`).join(''));
  };
  return { place: path, exists: isFile(path), store };
}

function grainOutput({ grain, key }: Query, context: PlanContext): Output | Plan {
  if (grain === undefined) return failed('output: grain needs the argument grain');
  const held = context.grains.get(grain);
  if (key !== undefined && held !== undefined && !isDict(held))
    return failed(`The grain ${grain} is not a dictionary, so it cannot have the key ${key}`);
  const store = (acting: FunctionContext, result: QueryResult): Promise<void> =>
    editGrains(acting, ({ grains, save }) => {
      const value = toValue('results' in result ? { ...result, results: recordsOf(result) } : result);
      const others = grains.get(grain);
      save(new Map([[grain, key === undefined ? value : new Map(isDict(others) ? others : []).set(key, value)]]));
    });
  const exists = key === undefined ? held !== undefined : isDict(held) && held.has(key);
  return { place: `grain: ${grain}${key === undefined ? '' : `:${key}`}`, exists, store };
}

async function planQuery(args: Query, context: PlanContext, read: () => Promise<string | Plan>): Promise<Plan> {
  const { database } = args;
  const output =
    args.output === 'grain' ? grainOutput(args, context) : args.output ? fileOutput(args.output) : undefined;
  if (output && 'kind' in output) return output;
  if (output?.exists && !args.overwrite) return unchanged(`The query is not run again, since ${output.place} exists`);
  return withServer(context, args, async (server) => {
    if (args.check_db_exists && !(await databaseFacts(server, database)))
      return blocked(`There is no database ${database}`);
    const sql = await read();
    if (typeof sql !== 'string') return sql;
    return routine(
      planSteps('The query', [
        {
          verb: 'run',
          changes: { query: output ? `Executed. Output into ${output.place}` : 'Executed' },
          async apply(acting) {
            const result = await server.query(acting, sql, database);
            const failure = await output?.store(acting, result).then(() => undefined, messageOf);
            return failure
              ? { result: false, comment: `The query was run, but ${failure}`, changes: { query: 'Executed' } }
              : {};
          },
        },
      ]),
      output?.exists ?? true,
    );
  });
}

export function mysqlQueryStates(): State[] {
  return [
    defineState({
      name: 'mysql_query.run',
      summary: 'Run SQL in a MySQL or MariaDB database.',
      params: { ...parameters, query: t.text },
      plan: (args, context) => planQuery(args, context, async () => args.query),
    }),
    defineState({
      name: 'mysql_query.run_file',
      summary: 'Run a file of SQL in a MySQL or MariaDB database.',
      params: { ...parameters, query_file: t.text },
      plan: (args, context) =>
        planQuery(args, context, async () => {
          const bytes = await readSource(context, args.query_file, context.saltenv);
          return bytes ? decodeText(bytes).replace(/^\uFEFF/, '') : blocked(`There is no file ${args.query_file}`);
        }),
    }),
  ];
}
