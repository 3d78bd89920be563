import { createHash } from 'node:crypto';
import { blankable, defineState, flag, moot, planSteps, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { account, connectionParameters, literal, type Mysql } from '../server.ts';
import { host, lookupKeywords, withServer, word } from './support.ts';

const NATIVE = 'mysql_native_password';

const userParameters = {
  name: t.text,
  host,
  password: t.text.secret().optional(),
  password_hash: t.text.secret().optional(),
  allow_passwordless: flag.default(false),
  unix_socket: flag.default(false).about('With allow_passwordless, the system user of the same name may sign in.'),
  auth_plugin: blankable(word).ifEmpty(undefined).about("By default, the server's."),
  password_column: moot('The server is asked in a way that needs no such column.'),
  passwordless: moot('allow_passwordless and the password decide that.'),
  ...connectionParameters,
};

type WantedUser = InferFields<typeof userParameters>;

function nativeHash(password: string): string {
  return `*${createHash('sha1').update(createHash('sha1').update(password).digest()).digest('hex').toUpperCase()}`;
}

/** Where it can, it sends a hash, so that the server's logs never see the password. */
function identification({ password, password_hash, unix_socket, auth_plugin }: WantedUser, isMariaDb: boolean): string {
  if (!password && !password_hash)
    return unix_socket ? `IDENTIFIED WITH ${isMariaDb ? 'unix_socket' : 'auth_socket'}` : "IDENTIFIED BY ''";
  const plugin = auth_plugin ?? (isMariaDb || password_hash ? NATIVE : undefined);
  if (password_hash || plugin === NATIVE)
    return `IDENTIFIED WITH ${plugin} AS ${literal(password_hash || nativeHash(password ?? ''))}`;
  const text = literal(password ?? '');
  return isMariaDb
    ? `IDENTIFIED VIA ${plugin} USING PASSWORD(${text})`
    : `IDENTIFIED ${plugin ? `WITH ${plugin} ` : ''}BY ${text}`;
}

async function isIdentified(
  server: Mysql,
  wanted: WantedUser,
  [plugin = '', secret = '']: readonly string[],
): Promise<boolean> {
  const { name, password, password_hash, auth_plugin } = wanted;
  const bySocket = plugin.endsWith('_socket');
  if (!password && !password_hash) return wanted.unix_socket ? bySocket : secret === '' || bySocket;
  if (bySocket || (auth_plugin && plugin !== auth_plugin)) return false;
  if (password_hash || plugin === NATIVE) return secret === (password_hash || nativeHash(password ?? ''));
  // The other plugins salt their hashes, so only signing in can tell.
  return server
    .as(name, password ?? '')
    .rows('SELECT 1')
    .then(
      () => true,
      () => false,
    );
}

export function mysqlUserStates(): State[] {
  return [
    defineState({
      name: 'mysql_user.present',
      summary: 'Make sure that a MySQL or MariaDB user exists, with this password.',
      params: userParameters,
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          const { name } = args;
          if (!args.password && !args.password_hash && !args.allow_passwordless)
            return failed('Give password or password_hash, or allow_passwordless: True');
          const [stored] = await server.rows(
            `SELECT plugin, authentication_string FROM mysql.user WHERE User = ${literal(name)} AND Host = ${literal(args.host)}`,
          );
          if (stored && (await isIdentified(server, args, stored)))
            return unchanged(`The user ${name}@${args.host} is as it should be`);
          const statement = `${stored ? 'ALTER' : 'CREATE'} USER ${account(name, args.host)} ${identification(args, await server.isMariaDb())}`;
          return planSteps(`The user ${name}@${args.host}`, [
            {
              verb: stored ? 'updated' : 'created',
              changes: { [name]: stored ? 'Updated' : 'Present' },
              apply: (acting) => server.execute(acting, [statement]),
            },
          ]);
        }),
    }),
    defineState({
      name: 'mysql_user.absent',
      summary: 'Make sure that a MySQL or MariaDB user does not exist.',
      params: { name: t.text, host, ...connectionParameters, ...lookupKeywords },
      plan: ({ name, host, ...connection }, context) =>
        withServer(context, connection, async (server) =>
          (await server.hasUser(name, host))
            ? planSteps(`The user ${name}@${host}`, [
                {
                  verb: 'removed',
                  changes: { [name]: 'Absent' },
                  apply: (acting) => server.execute(acting, [`DROP USER ${account(name, host)}`]),
                },
              ])
            : unchanged(`There is no user ${name}@${host}`),
        ),
    }),
  ];
}
