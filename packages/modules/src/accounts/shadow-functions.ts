import { cryptPassword, ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, moot, succeeds } from '@muster/runtime';
import { type Schema, t } from '@muster/values';
import { type Ageing, Directory, sortedNames } from './directory.ts';
import { modifyUser, setAgeing, setPasswordHash } from './edits.ts';
import { day, root, wholeNumber } from './parameters.ts';

const name = t.text;
const NO_ENTRY = { name: '', passwd: '', lstchg: '', min: '', max: '', warn: '', inact: '', expire: '' };

function ageSetter(parameter: string, key: keyof Ageing, schema: Schema<number>, what: string): ExecutionFunction {
  return defineFunction({
    name: `shadow.set_${parameter}`,
    summary: `Set ${what}.`,
    params: { name, [parameter]: schema, root },
    run: (args, context) =>
      succeeds(context, () =>
        setAgeing(new Directory(context, args.root), args.name, { [key]: Reflect.get(args, parameter) }),
      ),
  });
}

function lockSetter(action: 'lock' | 'unlock', summary: string): ExecutionFunction {
  return defineFunction({
    name: `shadow.${action}_password`,
    summary,
    params: { name, root },
    async run({ name, root }, context) {
      const directory = new Directory(context, root);
      const isDone = (): boolean => directory.shadow(name)?.passwd.startsWith('!') === (action === 'lock');
      return succeeds(context, async () => {
        if (!isDone()) await modifyUser(directory, name, [`--${action}`]);
        if (!isDone()) throw new ExecutionError(`the password of ${name} could not be ${action}ed`);
      });
    },
  });
}

export function shadowFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'shadow.info',
      hasSecretReturn: true,
      summary: "Return a user's password hash and its ageing.",
      example: 'root',
      params: { name, root },
      run: ({ name, root }, context) => new Directory(context, root).shadow(name) ?? NO_ENTRY,
    }),
    defineFunction({
      name: 'shadow.list_users',
      summary: 'List the users in the shadow file.',
      params: { root },
      run: ({ root }, context) => sortedNames(new Directory(context, root).shadows().map(({ name }) => name)),
    }),
    defineFunction({
      name: 'shadow.default_hash',
      summary: 'Return the hash of an account that has no password yet.',
      run: () => '!',
    }),
    defineFunction({
      name: 'shadow.gen_password',
      hasSecretReturn: true,
      summary: 'Hash a password for the shadow file.',
      params: {
        password: t.text.secret(),
        crypt_salt: t.text.optional().about('Random by default.'),
        algorithm: t.oneOf(['sha256', 'sha512']).defaultIfEmpty('sha512'),
      },
      run: ({ password, crypt_salt, algorithm }) => cryptPassword(password, algorithm, crypt_salt),
    }),
    defineFunction({
      name: 'shadow.set_password',
      summary: "Set a user's password hash.",
      params: {
        name,
        password: t.text.secret().about('The hash.'),
        use_usermod: moot('The shadow tools make the change either way.'),
        root,
      },
      run: ({ name, password, root }, context) =>
        succeeds(context, () => setPasswordHash(new Directory(context, root), name, password)),
    }),
    defineFunction({
      name: 'shadow.del_password',
      summary: "Make a user's password empty.",
      params: { name, root },
      run: ({ name, root }, context) =>
        succeeds(context, () => setPasswordHash(new Directory(context, root), name, '')),
    }),
    lockSetter('lock', "Disable a user's password, keeping its hash."),
    lockSetter('unlock', "Enable a user's password again."),
    ageSetter('date', 'lstchg', day, 'the day on which a password was last changed'),
    ageSetter('expire', 'expire', day, 'the day on which an account expires'),
    ageSetter('mindays', 'min', wholeNumber, 'the days that must pass between changes of a password'),
    ageSetter('maxdays', 'max', wholeNumber, 'the days after which a password expires'),
    ageSetter('warndays', 'warn', wholeNumber, 'the days of warning before a password expires'),
    ageSetter('inactdays', 'inact', wholeNumber, 'the days for which an expired password is still accepted'),
  ];
}
