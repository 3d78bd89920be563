import { defineState, flag, orFalse, planSteps, routine, type State, textList } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { grantStatement, heldPrivileges, OBJECT_TYPES } from '../privileges.ts';
import { hasRole, roleEdit, roleParameters } from '../roles.ts';
import { connectionParameters, identifier } from '../server.ts';
import { removal, withinDatabase, withServer } from './support.ts';

function roleStates(kind: 'user' | 'group'): State[] {
  const password = orFalse(t.text).optional();
  return [
    defineState({
      name: `postgres_${kind}.present`,
      summary: `Make sure that a PostgreSQL ${kind} exists, with these attributes.`,
      params: {
        name: t.text,
        ...roleParameters,
        password: password.secret().about('As text or as a hash. False removes it.'),
        default_password: password.secret().about('Only for a role that is new.'),
        refresh_password: flag
          .default(false)
          .about('Sets the password without reading the stored one, as a managed server may require.'),
        ...connectionParameters,
      },
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          const { name, default_password } = args;
          const isDefault =
            (args.password ?? '') === '' && default_password !== undefined && !(await hasRole(server, name));
          const edit = await roleEdit(
            server,
            isDefault ? { ...args, password: default_password } : args,
            kind === 'user',
          );
          if (!edit) return unchanged(`The ${kind} ${name} is as it should be`);
          return routine(
            planSteps(`The ${kind} ${name}`, [
              {
                verb: edit.differences ? 'updated' : 'created',
                changes: { [name]: edit.differences ?? 'Present' },
                apply: (acting) => server.atomically(acting, edit.statements),
              },
            ]),
            args.refresh_password === true && Object.keys(edit.differences ?? {}).join() === 'password',
          );
        }),
    }),
    defineState({
      name: `postgres_${kind}.absent`,
      summary: `Make sure that a PostgreSQL ${kind} does not exist.`,
      params: { name: t.text, ...connectionParameters },
      plan: (args, context) =>
        withServer(context, args, async (server) =>
          removal(server, kind, args.name, await hasRole(server, args.name), `DROP ROLE ${identifier(args.name)}`),
        ),
    }),
  ];
}

export function postgresRoleStates(): State[] {
  const grant = {
    name: t.text.about('The role.'),
    object_name: t.text.about('ALL means every table, sequence or function of the schema.'),
    object_type: t.text.refined(`one of ${OBJECT_TYPES.join(', ')}`, (text) =>
      OBJECT_TYPES.find((type) => type === text.toLowerCase()),
    ),
    privileges: textList.default([]),
    prepend: t.text.default('public').about('The schema.'),
    ...connectionParameters,
  };
  return [
    ...roleStates('user'),
    ...roleStates('group'),
    defineState({
      name: 'postgres_privileges.present',
      summary: 'Make sure that a PostgreSQL role has privileges on an object.',
      params: { ...grant, grant_option: flag.default(false) },
      plan: (args, context) =>
        withServer(context, args, async (server) => {
          const held = await heldPrivileges(server, args);
          if (!held) return blocked(`There is no ${args.object_type} ${args.object_name}`);
          if (held.hasAll) return unchanged(`${args.name} has these privileges`);
          const statement = grantStatement(args, 'GRANT');
          return planSteps(statement, [
            { verb: 'run', changes: { [args.name]: 'Present' }, apply: (acting) => server.execute(acting, statement) },
          ]);
        }),
    }),
    defineState({
      name: 'postgres_privileges.absent',
      summary: 'Make sure that a PostgreSQL role lacks privileges on an object.',
      params: grant,
      plan: (args, context) =>
        withinDatabase(context, args, async (server) => {
          if (!(await heldPrivileges(server, args))?.hasAny) return unchanged(`${args.name} lacks these privileges`);
          const statement = grantStatement(args, 'REVOKE');
          return planSteps(statement, [
            { verb: 'run', changes: { [args.name]: 'Absent' }, apply: (acting) => server.execute(acting, statement) },
          ]);
        }),
    }),
  ];
}
