import { complaintOf, type ToolResult } from '@muster/host';
import {
  defineState,
  flag,
  type MinionRuntime,
  type Plan,
  planSteps,
  routine,
  type State,
  withoutTool,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { hashOptions, isPassword, password, removeUser, runas, setPassword, storedHash, userName } from './htpasswd.ts';

function planEdit(name: string, verb: string, edit: (acting: MinionRuntime) => Promise<ToolResult>): Plan {
  return planSteps(`The user ${name}`, [
    {
      verb,
      changes: new Map([[name, true]]),
      async apply(acting) {
        const result = await edit(acting);
        return result.retcode === 0 ? {} : { result: false, comment: complaintOf(result) };
      },
    },
  ]);
}

export function webutilStates(): State[] {
  return [
    defineState({
      name: 'webutil.user_exists',
      summary: 'Make sure that a user is in a password file.',
      params: {
        name: userName,
        password: password.optional(),
        htpasswd_file: t.text,
        options: hashOptions,
        force: flag.default(false).about('Sets the password each time.'),
        runas,
        update: flag.default(false).about('Sets the password if it differs.'),
      },
      async plan({ name, password, htpasswd_file, options, force, runas, update }, context) {
        const account = { file: htpasswd_file, user: name, runas };
        const exists = storedHash(account) !== undefined;
        if (exists && !force && !update) return unchanged(`The user ${name} is in ${htpasswd_file}`);
        if (password === undefined) return failed(`The user ${name} needs a password`);
        const lacking = withoutTool(context, 'htpasswd');
        if (lacking) return lacking;
        if (!force && (await isPassword(context, account, password, options)))
          return unchanged(`The user ${name} has that password`);
        return routine(
          planEdit(name, exists ? 'given the password' : `added to ${htpasswd_file}`, (acting) =>
            setPassword(acting, account, password, options),
          ),
          force && exists && (await isPassword(context, account, password, options)),
        );
      },
    }),
    defineState({
      name: 'webutil.user_absent',
      summary: 'Make sure that a user is not in a password file.',
      params: { name: userName, htpasswd_file: t.text, runas },
      plan({ name, htpasswd_file, runas }, context) {
        const account = { file: htpasswd_file, user: name, runas };
        if (storedHash(account) === undefined) return unchanged(`The user ${name} is not in ${htpasswd_file}`);
        return (
          withoutTool(context, 'htpasswd') ??
          planEdit(name, `removed from ${htpasswd_file}`, (acting) => removeUser(acting, account))
        );
      },
    }),
  ];
}
