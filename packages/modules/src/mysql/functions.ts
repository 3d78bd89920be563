import { defineFunction, type ExecutionFunction, each, moot, orElse, unsupported } from '@muster/runtime';
import { t } from '@muster/values';
import { userGrants } from './grants.ts';
import { connectionParameters, identifier, Mysql } from './server.ts';

export function mysqlFunctions(): ExecutionFunction[] {
  const options = connectionParameters;
  const database = { example: 'shop', params: { name: t.text }, options };
  const user = { example: 'shop', params: { user: t.text, host: t.text.default('localhost') }, options };
  return [
    defineFunction({
      name: 'mysql.query',
      summary: 'Run SQL, and give the rows as texts, or the number that were changed.',
      example: "shop 'select count(*) from orders'",
      params: { database: t.text, query: t.text },
      options,
      run: (bound, context) =>
        orElse(context, false, () => new Mysql(context, bound).query(context, bound.query, bound.database)),
    }),
    defineFunction({
      name: 'mysql.version',
      summary: "Give the server's version.",
      options,
      run: (bound, context) =>
        orElse(context, '', async () => (await new Mysql(context, bound).column('SELECT VERSION()')).join()),
    }),
    defineFunction({
      name: 'mysql.db_list',
      summary: 'List the databases.',
      options,
      run: (bound, context) => orElse(context, [], () => new Mysql(context, bound).column('SHOW DATABASES')),
    }),
    defineFunction({
      name: 'mysql.db_exists',
      summary: 'Tell whether a database exists.',
      ...database,
      run: (bound, context) =>
        orElse(context, false, async () =>
          (await new Mysql(context, bound).column('SHOW DATABASES')).includes(bound.name),
        ),
    }),
    defineFunction({
      name: 'mysql.db_tables',
      summary: 'List the tables of a database. Gives False if there is no such database.',
      ...database,
      run: (bound, context) =>
        orElse(context, false, async () => {
          const server = new Mysql(context, bound);
          return (
            (await server.column('SHOW DATABASES')).includes(bound.name) &&
            server.column(`SHOW TABLES IN ${identifier(bound.name)}`)
          );
        }),
    }),
    defineFunction({
      name: 'mysql.user_list',
      summary: 'List the users.',
      options,
      run: (bound, context) =>
        orElse(context, [], async () =>
          (await new Mysql(context, bound).rows('SELECT User, Host FROM mysql.user')).map(([User, Host]) => ({
            User,
            Host,
          })),
        ),
    }),
    defineFunction({
      name: 'mysql.user_exists',
      summary: 'Tell whether a user exists.',
      ...user,
      options: {
        ...options,
        ...each('password password_hash', unsupported().secret()),
        ...each('passwordless unix_socket', unsupported(false)),
        password_column: moot('No password is compared.'),
      },
      run: (bound, context) => orElse(context, false, () => new Mysql(context, bound).hasUser(bound.user, bound.host)),
    }),
    defineFunction({
      name: 'mysql.user_grants',
      summary: "List a user's grants.",
      ...user,
      run: (bound, context) =>
        orElse(context, false, () => userGrants(new Mysql(context, bound), bound.user, bound.host)),
    }),
  ];
}
