import { normalPath, when } from '@muster/host';
import { blankable, defineState, planSteps, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { str, t } from '@muster/values';
import { connectionParameters, identifier } from '../server.ts';
import { createTablespaceStatement, findTablespace, optionList } from '../tablespaces.ts';
import { creation, removal, withServer } from './support.ts';

export function postgresTablespaceStates(): State[] {
  return [
    defineState({
      name: 'postgres_tablespace.present',
      summary: 'Make sure that a PostgreSQL tablespace exists.',
      params: {
        name: t.text,
        directory: t.text.about("An empty folder that the server's user owns."),
        options: t.dict.optional().about('Such as seq_page_cost.'),
        owner: blankable(t.text),
        ...connectionParameters,
      },
      plan: ({ name, directory, options = new Map(), owner, ...connection }, context) =>
        withServer(context, connection, async (server) => {
          const found = await findTablespace(server, name);
          const unset = [...options].filter(([key, value]) => !found?.options?.includes(`${str(key)}=${str(value)}`));
          const settings = optionList(new Map(unset));
          const tablespace = `TABLESPACE ${identifier(name)}`;
          if (!found)
            return creation(server, 'tablespace', name, createTablespaceStatement(name, directory, owner, options));
          if (found.location !== normalPath(directory))
            return failed(`The tablespace ${name} is in ${found.location}, and cannot be moved`);
          const newOwner = owner === found.owner ? undefined : owner;
          const statements = [
            ...when(settings !== '', `ALTER ${tablespace} SET (${settings})`),
            ...(newOwner ? [`ALTER ${tablespace} OWNER TO ${identifier(newOwner)}`] : []),
          ];
          if (statements.length === 0) return unchanged(`The tablespace ${name} is as it should be`);
          const changes = { [name]: { owner: newOwner, options: settings ? new Map(unset) : undefined } };
          return planSteps(`The tablespace ${name}`, [
            { verb: 'altered', changes, apply: (acting) => server.atomically(acting, statements) },
          ]);
        }),
    }),
    defineState({
      name: 'postgres_tablespace.absent',
      summary: 'Make sure that a PostgreSQL tablespace does not exist.',
      params: { name: t.text, ...connectionParameters },
      plan: ({ name, ...connection }, context) =>
        withServer(context, connection, async (server) =>
          removal(
            server,
            'tablespace',
            name,
            !!(await findTablespace(server, name)),
            `DROP TABLESPACE ${identifier(name)}`,
          ),
        ),
    }),
  ];
}
