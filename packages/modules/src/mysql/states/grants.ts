import { defineState, flag, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { grantStatement, heldPrivileges } from '../grants.ts';
import { account, connectionParameters, literal } from '../server.ts';
import { host, lookupKeywords, withServer } from './support.ts';

export function mysqlGrantStates(): State[] {
  const grant = {
    name: t.text,
    grant: t.text.about('Privileges, such as select,insert or all privileges.'),
    database: t.text.about('db.*, db.table or *.*'),
    user: t.text,
    host,
    grant_option: flag.default(false),
    escape: flag.default(true).about('With False, _ and % in the database are wildcards.'),
    ...connectionParameters,
    ...lookupKeywords,
  };
  const requirements = t.custom('a list such as [SSL: True] or [CIPHER: name]', (value) =>
    value === false
      ? []
      : t
          .list(t.dict)
          .read(value)
          .flatMap((item) => [...item])
          .filter(([, given]) => given !== false)
          .map(([key, given]) => {
            const keyword = t.oneOf(['SSL', 'X509', 'CIPHER', 'ISSUER', 'SUBJECT']).read(String(key).toUpperCase());
            return ['SSL', 'X509'].includes(keyword) ? keyword : `${keyword} ${literal(String(given))}`;
          }),
  );
  return [
    defineState({
      name: 'mysql_grants.present',
      summary: 'Make sure that a MySQL or MariaDB user has privileges.',
      params: {
        ...grant,
        revoke_first: flag.default(false).about("Takes away the user's other privileges on the same database."),
        ssl_option: requirements.default([]),
      },
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          if (!(await server.hasUser(args.user, args.host)))
            return blocked(`There is no user ${args.user}@${args.host}`);
          const { hasAll, hasOthers } = await heldPrivileges(server, args);
          const revokes = args.revoke_first && hasOthers;
          if (hasAll && !revokes) return unchanged(`${args.user}@${args.host} has these privileges`);
          const statements = [
            ...(revokes ? [grantStatement({ ...args, grant: 'ALL PRIVILEGES', grant_option: false }, 'REVOKE')] : []),
            ...(args.ssl_option.length > 0
              ? [`ALTER USER ${account(args.user, args.host)} REQUIRE ${args.ssl_option.join(' AND ')}`]
              : []),
            grantStatement(args, 'GRANT'),
          ];
          return planSteps(statements.join('; '), [
            { verb: 'run', changes: { [args.name]: 'Present' }, apply: (acting) => server.execute(acting, statements) },
          ]);
        }),
    }),
    defineState({
      name: 'mysql_grants.absent',
      summary: 'Make sure that a MySQL or MariaDB user lacks privileges.',
      params: grant,
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          if (!(await server.hasUser(args.user, args.host)) || !(await heldPrivileges(server, args)).hasAny)
            return unchanged(`${args.user}@${args.host} lacks these privileges`);
          const statement = grantStatement(args, 'REVOKE');
          return planSteps(statement, [
            { verb: 'run', changes: { [args.name]: 'Absent' }, apply: (acting) => server.execute(acting, [statement]) },
          ]);
        }),
    }),
  ];
}
