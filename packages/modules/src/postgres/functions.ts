import { defineFunction, type ExecutionFunction, type FunctionContext, flag, orElse, succeeds } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { wholeNumber } from '../accounts/index.ts';
import { createDatabaseStatement, databaseParameters, dropDatabaseStatements } from './databases.ts';
import { hasRole, roleEdit, roleParameters } from './roles.ts';
import { identifier, literal, Postgres } from './server.ts';
import { createTablespaceStatement, findTablespace, optionList } from './tablespaces.ts';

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

async function textRows(
  server: Postgres,
  context: FunctionContext,
  query: string,
  write = false,
): Promise<Map<string, string>[]> {
  const copy = `COPY (${query.trim().replace(/;$/, '')}\n) TO STDOUT WITH CSV HEADER`;
  const [names = [], ...rows] = csvRows(
    await server.run(context, `BEGIN READ ${write ? 'WRITE' : 'ONLY'}; ${copy}; COMMIT`),
  );
  return rows.map((row) => new Map(names.map((name, position) => [name, row[position] ?? ''])));
}

/** Gives the rows by their column `Name`. A failure is an error, which a template cannot take for an empty list. */
function listing(name: string, summary: string, query: string): ExecutionFunction {
  return defineFunction({
    name,
    summary,
    readOnly: true,
    params: connection,
    async run(bound, context) {
      const rows = await textRows(serverFor(context, bound), context, query);
      return new Map(
        rows.map((row) => [row.get('Name') ?? '', new Map([...row].filter(([column]) => column !== 'Name'))]),
      );
    },
  });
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
        orElse(context, [], () => textRows(serverFor(context, bound), context, bound.query, bound.write)),
    }),
    listing(
      'postgres.db_list',
      'Describe each database.',
      `SELECT datname AS "Name", pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
        datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
      FROM pg_database JOIN pg_tablespace s ON s.oid = dattablespace`,
    ),
    listing(
      'postgres.tablespace_list',
      'Describe each tablespace.',
      `SELECT spcname AS "Name", pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
        pg_tablespace_location(oid) AS "Location" FROM pg_tablespace`,
    ),
    named(
      'postgres.tablespace_exists',
      'Tell whether a tablespace exists.',
      async (server, name) => (await findTablespace(server, name)) !== undefined,
    ),
    named('postgres.tablespace_remove', 'Remove a tablespace.', (server, name, context) =>
      server.run(context, `DROP TABLESPACE ${identifier(name)}`).then(() => true),
    ),
    defineFunction({
      name: 'postgres.tablespace_create',
      summary: 'Create a tablespace.',
      example: 'fast /srv/fast',
      params: { name: t.text, location: t.text, options: t.dict.optional(), owner: t.text.optional(), ...connection },
      run: (bound, context) =>
        succeeds(context, () =>
          serverFor(context, bound).run(
            context,
            createTablespaceStatement(bound.name, bound.location, bound.owner, bound.options),
          ),
        ),
    }),
    defineFunction({
      name: 'postgres.tablespace_alter',
      summary: "Change a tablespace's name, owner or options.",
      example: 'fast new_owner=shop',
      params: {
        name: t.text,
        ...login,
        new_name: t.text.optional(),
        new_owner: t.text.optional(),
        set_option: t.dict.optional(),
        reset_option: t.text.optional(),
        runas,
      },
      run(bound, context) {
        const { name, new_name, new_owner, set_option, reset_option } = bound;
        // The name goes last, since the other statements use the old one.
        const clauses = [
          new_owner && `OWNER TO ${identifier(new_owner)}`,
          set_option?.size && `SET (${optionList(set_option)})`,
          reset_option && `RESET (${identifier(reset_option)})`,
          new_name && `RENAME TO ${identifier(new_name)}`,
        ];
        const statements = clauses.filter(Boolean).map((clause) => `ALTER TABLESPACE ${identifier(name)} ${clause}`);
        return succeeds(context, () => serverFor(context, bound).atomically(context, statements));
      },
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
