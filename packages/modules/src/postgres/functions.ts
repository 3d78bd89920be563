import { defineFunction, type ExecutionFunction, type FunctionContext, flag, orElse, succeeds } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { wholeNumber } from '../accounts/index.ts';
import { createDatabaseStatement, databaseParameters, dropDatabaseStatements } from './databases.ts';
import { hasRole, roleEdit, roleParameters } from './roles.ts';
import { identifier, literal, Postgres } from './server.ts';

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
  const { runas, ...login } = connection;
  const {
    createdb,
    createroles,
    inherit,
    login: canLogin,
    encrypted,
    superuser,
    replication,
    valid_until,
    groups,
  } = roleParameters;
  const named = (
    name: string,
    summary: string,
    act: (server: Postgres, name: string, context: FunctionContext) => Promise<boolean>,
  ): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: 'shop',
      params: { name: t.text, ...connection },
      run: (bound, context) => orElse(context, false, () => act(serverFor(context, bound), bound.name, context)),
    });
  return [
    defineFunction({
      name: 'postgres.psql_query',
      summary: 'Run a query, and give each row as a dictionary of texts.',
      example: "'select datname from pg_database'",
      params: { query: t.text, ...connection, write: flag.default(false).about('Lets it change data.') },
      run: (bound, context) =>
        orElse(context, [], async () => {
          const copy = `COPY (${bound.query.trim().replace(/;$/, '')}\n) TO STDOUT WITH CSV HEADER`;
          const [names = [], ...rows] = csvRows(
            await serverFor(context, bound).run(
              context,
              `BEGIN READ ${bound.write ? 'WRITE' : 'ONLY'}; ${copy}; COMMIT`,
            ),
          );
          return rows.map((row) => new Map(names.map((name, position) => [name, row[position] ?? ''])));
        }),
    }),
    defineFunction({
      name: 'postgres.version',
      summary: "Give the server's version.",
      params: connection,
      run: (bound, context) =>
        orElse(context, null, async () => (await serverFor(context, bound).read('SHOW server_version')).trim()),
    }),
    named(
      'postgres.db_exists',
      'Tell whether a database exists.',
      async (server, name) =>
        (await server.row(`SELECT 1 FROM pg_database WHERE datname = ${literal(name)}`)) !== undefined,
    ),
    named('postgres.db_remove', 'Remove a database.', (server, name, context) =>
      server.run(context, dropDatabaseStatements(name)).then(() => true),
    ),
    named('postgres.user_exists', 'Tell whether a role exists.', hasRole),
    defineFunction({
      name: 'postgres.db_create',
      summary: 'Create a database.',
      example: 'shop owner=shop',
      params: { name: t.text, ...login, ...databaseParameters, runas },
      run: (bound, context) =>
        succeeds(context, () => serverFor(context, bound).run(context, createDatabaseStatement(bound.name, bound))),
    }),
    defineFunction({
      name: 'postgres.user_create',
      summary: 'Create a user. Gives False if it exists.',
      example: 'shop rolepassword=secret',
      params: {
        username: t.text,
        ...login,
        createdb,
        createroles,
        inherit,
        login: canLogin,
        connlimit: wholeNumber.optional(),
        encrypted,
        superuser,
        replication,
        rolepassword: t.text.secret().optional(),
        valid_until,
        groups,
        runas,
      },
      run: (bound, context) =>
        orElse(context, false, async () => {
          const server = serverFor(context, bound);
          if (await hasRole(server, bound.username)) return false;
          await server.atomically(
            context,
            (await roleEdit(server, { ...bound, name: bound.username, password: bound.rolepassword }, true))
              ?.statements ?? [],
          );
          return true;
        }),
    }),
    defineFunction({
      name: 'postgres.user_remove',
      summary: 'Remove a user.',
      example: 'shop',
      params: { username: t.text, ...connection },
      run: (bound, context) =>
        succeeds(context, () => serverFor(context, bound).run(context, `DROP ROLE ${identifier(bound.username)}`)),
    }),
  ];
}
