import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { connectionParameters, identifier, literal, type Mysql } from '../../databases/mysql.ts';
import { readSource } from '../../functions/sources.ts';
import { unused } from '../../parameters.ts';
import { defineState, type State } from '../define.ts';
import { foreseen } from '../support.ts';

import { withServer, word } from './support.ts';

async function databaseFacts(server: Mysql, name: string): Promise<string[] | undefined> {
  return (
    await server.rows(
      `SELECT default_character_set_name, default_collation_name FROM information_schema.schemata WHERE schema_name = BINARY ${literal(name)}`,
    )
  )[0];
}

export function mysqlDatabaseStates(): State[] {
  const named = { name: t.text, ...connectionParameters };
  // Newer servers show utf8 as utf8mb3.
  const plain = (name: string | undefined): string | undefined => name?.toLowerCase().replace(/^utf8mb3/, 'utf8');
  const querying = (fun: string, summary: string, key: 'query' | 'query_file'): State =>
    defineState({
      name: `mysql_query.${fun}`,
      summary,
      params: { ...named, database: t.text, [key]: t.text, check_db_exists: unused },
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          if (!(await databaseFacts(server, args.database))) return blocked(`There is no database ${args.database}`);
          const given = String(Reflect.get(args, key));
          const sql = key === 'query' ? given : (await readSource(context, given, context.saltenv))?.toString();
          if (sql === undefined) return blocked(`There is no file ${given}`);
          return foreseen({ subject: 'The query', verb: 'run', changes: { query: 'Executed' } }, () =>
            server.table(sql, args.database),
          );
        }),
    });
  return [
    defineState({
      name: 'mysql_database.present',
      summary: 'Make sure that a MySQL or MariaDB database exists.',
      params: { ...named, character_set: word.optional(), collate: word.optional() },
      plan: ({ name, character_set, collate, ...connection }, context) =>
        withServer(context, connection, async (server) => {
          const facts = await databaseFacts(server, name);
          const statement = `${facts ? 'ALTER' : 'CREATE'} DATABASE ${identifier(name)}${character_set ? ` CHARACTER SET ${character_set}` : ''}${collate ? ` COLLATE ${collate}` : ''}`;
          const differing = (now: string | undefined, before: string | undefined) =>
            now && plain(now) !== plain(before) ? { before, now } : undefined;
          const altered = {
            character_set: differing(character_set, facts?.[0]),
            collate: differing(collate, facts?.[1]),
          };
          if (facts && !altered.character_set && !altered.collate)
            return unchanged(`The database ${name} is as it should be`);
          return foreseen(
            {
              subject: `The database ${name}`,
              verb: facts ? 'altered' : 'created',
              changes: facts ? altered : { [name]: 'Present' },
            },
            () => server.rows(statement),
          );
        }),
    }),
    defineState({
      name: 'mysql_database.absent',
      summary: 'Make sure that a MySQL or MariaDB database does not exist.',
      params: named,
      plan: ({ name, ...connection }, context) =>
        withServer(context, connection, async (server) =>
          (await databaseFacts(server, name))
            ? foreseen({ subject: `The database ${name}`, verb: 'removed', changes: { [name]: 'Absent' } }, () =>
                server.rows(`DROP DATABASE ${identifier(name)}`),
              )
            : unchanged(`There is no database ${name}`),
        ),
    }),
    querying('run', 'Run SQL in a MySQL or MariaDB database, every time.', 'query'),
    querying('run_file', 'Run a file of SQL in a MySQL or MariaDB database, every time.', 'query_file'),
  ];
}
