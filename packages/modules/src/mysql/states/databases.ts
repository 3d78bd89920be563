import { blankable, defineState, planSteps, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { t } from '@muster/values';
import { connectionParameters, identifier } from '../server.ts';
import { mysqlQueryStates } from './queries.ts';
import { databaseFacts, withServer, word } from './support.ts';

export function mysqlDatabaseStates(): State[] {
  const named = { name: t.text, ...connectionParameters };
  // Newer servers show utf8 as utf8mb3.
  const plain = (name: string | undefined): string | undefined => name?.toLowerCase().replace(/^utf8mb3/, 'utf8');
  return [
    defineState({
      name: 'mysql_database.present',
      summary: 'Make sure that a MySQL or MariaDB database exists.',
      params: { ...named, character_set: blankable(word), collate: blankable(word) },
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
          return planSteps(`The database ${name}`, [
            {
              verb: facts ? 'altered' : 'created',
              changes: facts ? altered : { [name]: 'Present' },
              apply: (acting) => server.execute(acting, [statement]),
            },
          ]);
        }),
    }),
    defineState({
      name: 'mysql_database.absent',
      summary: 'Make sure that a MySQL or MariaDB database does not exist.',
      params: named,
      plan: ({ name, ...connection }, context) =>
        withServer(context, connection, async (server) =>
          (await databaseFacts(server, name))
            ? planSteps(`The database ${name}`, [
                {
                  verb: 'removed',
                  changes: { [name]: 'Absent' },
                  apply: (acting) => server.execute(acting, [`DROP DATABASE ${identifier(name)}`]),
                },
              ])
            : unchanged(`There is no database ${name}`),
        ),
    }),
    ...mysqlQueryStates(),
  ];
}
