import { type InferFields, t } from '@muster/values';
import type { FunctionContext } from '../context.ts';
import { identifier, literal, Postgres } from '../databases/postgres.ts';
import { createDatabaseStatement, databaseParameters } from '../databases/postgres-databases.ts';
import { hasRole, roleEdit, roleParameters } from '../databases/postgres-roles.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { flag } from '../parameters.ts';

/** These functions name the connection otherwise than the states do. */
const connection = {
  user: t.text.optional().about('The database user.'),
  host: t.text.optional(),
  port: t.text.optional(),
  maintenance_db: t.text.optional(),
  password: t.text.secret().optional(),
  runas: t.text.optional().about('The system user that runs psql.'),
};

function serverFor(
  context: FunctionContext,
  { user, host, port, maintenance_db, password, runas }: InferFields<typeof connection>,
): Postgres {
  return new Postgres(context, {
    db_user: user,
    db_host: host,
    db_port: port,
    db_password: password,
    maintenance_db,
    user: runas,
  });
}

function csvRows(text: string): string[][] {
  const rows: string[][] = [[]];
  for (const [, quoted, plain = '', ending] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/g)) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain);
    if (ending === '\n') rows.push([]);
  }
  return rows.slice(0, -1);
}

export function postgresFunctions(): ExecutionFunction[] {
  const named = (
    name: string,
    summary: string,
    act: (server: Postgres, name: string) => Promise<boolean>,
  ): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: 'shop',
      params: { name: t.text, ...connection },
      run: (bound, context) => act(serverFor(context, bound), bound.name),
    });
  return [
    defineFunction({
      name: 'postgres.psql_query',
      summary: 'Run a query, and give each row as a dictionary of texts.',
      example: "'select datname from pg_database'",
      params: { query: t.text, ...connection, write: flag.default(false).about('Lets it change data.') },
      async run(bound, context) {
        const copy = `COPY (${bound.query.trim().replace(/;$/, '')}\n) TO STDOUT WITH CSV HEADER`;
        const [names = [], ...rows] = csvRows(
          await serverFor(context, bound).run(`BEGIN READ ${bound.write ? 'WRITE' : 'ONLY'}; ${copy}; COMMIT`),
        );
        return rows.map((row) => new Map(names.map((name, position) => [name, row[position] ?? ''])));
      },
    }),
    defineFunction({
      name: 'postgres.version',
      summary: "Give the server's version.",
      params: connection,
      run: async (bound, context) => (await serverFor(context, bound).run('SHOW server_version')).trim(),
    }),
    named(
      'postgres.db_exists',
      'Tell whether a database exists.',
      async (server, name) =>
        (await server.row(`SELECT 1 FROM pg_database WHERE datname = ${literal(name)}`)) !== undefined,
    ),
    named('postgres.db_remove', 'Remove a database.', (server, name) =>
      server.run(`DROP DATABASE ${identifier(name)}`).then(() => true),
    ),
    named('postgres.user_exists', 'Tell whether a role exists.', hasRole),
    defineFunction({
      name: 'postgres.db_create',
      summary: 'Create a database.',
      example: 'shop owner=shop',
      params: { name: t.text, ...connection, ...databaseParameters },
      run: (bound, context) =>
        serverFor(context, bound)
          .run(createDatabaseStatement(bound.name, bound))
          .then(() => true),
    }),
    defineFunction({
      name: 'postgres.user_create',
      summary: 'Create a user. Gives False if it exists.',
      example: 'shop rolepassword=secret',
      params: { username: t.text, ...connection, ...roleParameters, rolepassword: t.text.secret().optional() },
      async run(bound, context) {
        const server = serverFor(context, bound);
        if (await hasRole(server, bound.username)) return false;
        await server.atomically(
          (await roleEdit(server, { ...bound, name: bound.username, password: bound.rolepassword }, true))
            ?.statements ?? [],
        );
        return true;
      },
    }),
    defineFunction({
      name: 'postgres.user_remove',
      summary: 'Remove a user.',
      example: 'shop',
      params: { username: t.text, ...connection },
      run: (bound, context) =>
        serverFor(context, bound)
          .run(`DROP ROLE ${identifier(bound.username)}`)
          .then(() => true),
    }),
  ];
}
