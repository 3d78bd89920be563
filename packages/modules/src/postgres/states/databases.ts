import { when } from '@muster/host';
import { defineState, flag, moot, planChange, planSteps, type State, type Step, unsupported } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { createDatabaseStatement, databaseParameters, dropDatabaseStatements, reownStatement } from '../databases.ts';
import { connectionParameters, identifier, literal, Postgres } from '../server.ts';
import { creation, removal, withinDatabase, withServer } from './support.ts';

type Facts = Record<string, string>;

function databaseFacts(server: Postgres, name: string, encoding = ''): Promise<Facts | undefined> {
  // The wanted encoding is given back as it was spelled if the server takes it for the same one.
  return server.row<Facts>(`
    SELECT pg_get_userbyid(datdba) AS owner, spcname AS tablespace, datcollate AS lc_collate, datctype AS lc_ctype,
      CASE WHEN encoding = pg_char_to_encoding(${literal(encoding)}) THEN ${literal(encoding)} ELSE pg_encoding_to_char(encoding) END AS encoding
    FROM pg_database d JOIN pg_tablespace s ON s.oid = dattablespace WHERE datname = ${literal(name)}`);
}

function schemaFacts(server: Postgres, name: string): Promise<Facts | undefined> {
  return server.row<Facts>(
    `SELECT pg_get_userbyid(nspowner) AS owner FROM pg_namespace WHERE nspname = ${literal(name)}`,
  );
}

function extensionFacts(server: Postgres, name: string): Promise<Facts | undefined> {
  return server.row<Facts>(
    `SELECT extversion AS version, nspname AS schema FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = ${literal(name)}`,
  );
}

export function postgresDatabaseStates(): State[] {
  const named = { name: t.text, ...connectionParameters };
  const plain = (text: string | undefined): string | undefined => text?.toLowerCase().replaceAll('-', '');
  return [
    defineState({
      name: 'postgres_database.present',
      summary: 'Make sure that a PostgreSQL database exists.',
      params: {
        ...named,
        ...databaseParameters,
        owner_recurse: flag.default(false).about('A new owner also gets what is in it.'),
      },
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          const { name, owner, tablespace } = args;
          const facts = await databaseFacts(server, name, args.encoding);
          if (!facts) return creation(server, 'database', name, createDatabaseStatement(name, args));
          const fixed = (['encoding', 'lc_collate', 'lc_ctype'] as const).find(
            (key) => args[key] && plain(args[key]) !== plain(facts[key]),
          );
          if (fixed) return failed(`The database ${name} has the ${fixed} ${facts[fixed]}, which cannot be changed`);
          const newOwner = owner !== facts.owner ? owner : undefined;
          const clauses = [
            ...(newOwner ? [`OWNER TO ${identifier(newOwner)}`] : []),
            ...(tablespace && tablespace !== facts.tablespace ? [`SET TABLESPACE ${identifier(tablespace)}`] : []),
          ];
          if (clauses.length === 0) return unchanged(`The database ${name} is as it should be`);
          const altering = (through: Postgres, statement: string): Step => ({
            changes: { [name]: 'Parameters changed' },
            apply: (acting) => through.execute(acting, statement),
          });
          const inside = new Postgres(context, { ...args, maintenance_db: name });
          return planChange(
            { would: `The database ${name} would be altered`, done: `The database ${name} was altered` },
            ...(newOwner && args.owner_recurse ? [altering(inside, reownStatement(newOwner))] : []),
            ...clauses.map((clause) => altering(server, `ALTER DATABASE ${identifier(name)} ${clause}`)),
          );
        }),
    }),
    defineState({
      name: 'postgres_database.absent',
      summary: 'Make sure that a PostgreSQL database does not exist.',
      params: named,
      plan: (args, context) =>
        withServer(context, args, async (server) =>
          removal(
            server,
            'database',
            args.name,
            !!(await databaseFacts(server, args.name)),
            dropDatabaseStatements(args.name),
          ),
        ),
    }),
    defineState({
      name: 'postgres_schema.present',
      summary: 'Make sure that a PostgreSQL schema exists.',
      params: { ...named, dbname: t.text, owner: t.text.optional().about('Only for a schema that is new.') },
      plan: ({ name, owner, dbname, ...connection }, context) =>
        withServer(context, { ...connection, maintenance_db: dbname }, async (server) => {
          if (await schemaFacts(server, name)) return unchanged(`The schema ${name} exists`);
          return creation(
            server,
            'schema',
            name,
            `CREATE SCHEMA ${identifier(name)}${owner ? ` AUTHORIZATION ${identifier(owner)}` : ''}`,
          );
        }),
    }),
    defineState({
      name: 'postgres_schema.absent',
      summary: 'Make sure that a PostgreSQL schema does not exist.',
      params: { ...named, dbname: t.text },
      plan: ({ name, dbname, ...connection }, context) =>
        withinDatabase(context, { ...connection, maintenance_db: dbname }, async (server) =>
          removal(server, 'schema', name, !!(await schemaFacts(server, name)), `DROP SCHEMA ${identifier(name)}`),
        ),
    }),
    defineState({
      name: 'postgres_extension.present',
      summary: 'Make sure that a PostgreSQL extension is installed in maintenance_db.',
      params: {
        ...named,
        schema: t.text.optional(),
        ext_version: t.text.optional(),
        if_not_exists: moot('The state looks first.'),
        from_version: unsupported(null, 'PostgreSQL 13 removed it.'),
      },
      plan: ({ name, schema, ext_version: version, ...connection }, context) =>
        withServer(context, connection, async (server) => {
          const facts = await extensionFacts(server, name);
          const extension = `EXTENSION ${identifier(name)}`;
          const [inSchema, ofVersion] = [
            schema && schema !== facts?.schema ? `SCHEMA ${identifier(schema)}` : '',
            version && version !== facts?.version ? identifier(version) : '',
          ];
          const statements = facts
            ? [
                ...when(inSchema !== '', `ALTER ${extension} SET ${inSchema}`),
                ...when(ofVersion !== '', `ALTER ${extension} UPDATE TO ${ofVersion}`),
              ]
            : [`CREATE ${extension} ${inSchema} ${version ? `VERSION ${identifier(version)}` : ''}`];
          if (statements.length === 0) return unchanged(`The extension ${name} is installed`);
          const verb = facts ? 'Upgraded' : 'Installed';
          return planSteps(`The extension ${name}`, [
            {
              verb: verb.toLowerCase(),
              changes: { [name]: verb },
              apply: (acting) => server.atomically(acting, statements),
            },
          ]);
        }),
    }),
    defineState({
      name: 'postgres_extension.absent',
      summary: 'Make sure that a PostgreSQL extension is not installed in maintenance_db.',
      params: {
        ...named,
        cascade: flag.default(false),
        restrict: flag
          .default(false)
          .about('Refuses if objects depend on it, whatever cascade says. So does the default.'),
        if_exists: moot('The state looks first.'),
      },
      plan: ({ name, cascade, restrict, ...connection }, context) =>
        withinDatabase(context, connection, async (server) =>
          removal(
            server,
            'extension',
            name,
            !!(await extensionFacts(server, name)),
            `DROP EXTENSION ${identifier(name)}${cascade && !restrict ? ' CASCADE' : ''}`,
          ),
        ),
    }),
  ];
}
