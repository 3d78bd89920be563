import { lookThrough } from '@muster/host';
import { commandReport, defineFunction, type ExecutionFunction, flag, noteFailure } from '@muster/runtime';
import { t } from '@muster/values';
import { hashOptions, isPassword, password, removeUser, runas, setPassword, userName } from './htpasswd.ts';

export function webutilFunctions(): ExecutionFunction[] {
  const params = { pwfile: t.text, user: userName, password, opts: hashOptions, runas };
  return [
    defineFunction({
      name: 'webutil.useradd',
      summary: 'Add a user to a password file, or change their password.',
      example: '/etc/nginx/users ann secret opts=B',
      params,
      run: async (args, context) =>
        commandReport(context, await setPassword(context, { ...args, file: args.pwfile }, args.password, args.opts)),
    }),
    defineFunction({
      name: 'webutil.userdel',
      summary: 'Remove a user from a password file.',
      example: '/etc/nginx/users ann',
      params: { pwfile: t.text, user: userName, runas, all_results: flag.default(false) },
      async run(args, context) {
        if (!lookThrough(args.pwfile)) return noteFailure(context, `Error: there is no file ${args.pwfile}`);
        const result = commandReport(context, await removeUser(context, { ...args, file: args.pwfile }));
        return args.all_results ? result : `${result.stdout}${result.stderr}`.split('\n');
      },
    }),
    defineFunction({
      name: 'webutil.verify',
      summary: "Tell whether this is a user's password.",
      example: '/etc/nginx/users ann secret',
      readOnly: true,
      params,
      run: (args, context) => isPassword(context, { ...args, file: args.pwfile }, args.password, args.opts),
    }),
  ];
}
