import { ExecutionError, when } from '@muster/host';
import {
  blankable,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  noteFailure,
  orElse,
  succeeds,
} from '@muster/runtime';
import { type Schema, t } from '@muster/values';
import { accountName, Directory, field, GECOS_FIELDS, type UserInfo } from './directory.ts';
import { addUser, deleteUser, gecosText, homePath, modifyUser } from './edits.ts';
import { accountId, groupKey, local, loginclass, nameList, refresh, root, unique } from './parameters.ts';

const name = t.text;

async function modify(
  context: FunctionContext,
  { name, root }: { readonly name: string; readonly root: string | undefined },
  options: (user: UserInfo) => string[],
): Promise<boolean> {
  const directory = new Directory(context, root);
  const user = await directory.user(name);
  if (!user) throw new ExecutionError(`there is no user '${name}'`);
  return succeeds(context, () => modifyUser(directory, name, options(user)));
}

/** `user.chshell` and the like, whose second parameter is named after what they change. */
function setter<T>(key: string, schema: Schema<T>, options: (value: T, user: UserInfo) => string[]): ExecutionFunction {
  return defineFunction({
    name: `user.ch${key}`,
    summary: `Change the ${key} of a user.`,
    params: { name, [key]: schema, root },
    run: (args, context) => modify(context, args, (user) => options(Reflect.get(args, key) as T, user)),
  });
}

function detailSetter(key: (typeof GECOS_FIELDS)[number]): ExecutionFunction {
  return defineFunction({
    name: `user.ch${key}`,
    summary: `Change the ${key} of a user.`,
    params: { name, [key]: t.text.ifEmpty(''), root },
    async run(args, context) {
      // Unlike the other setters, these answer False for an unknown user.
      const changed = () =>
        modify(context, args, (user) => ['-c', gecosText({ ...user, [key]: Reflect.get(args, key) })]);
      return orElse(context, false, changed);
    },
  });
}

function readers(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'user.info',
      summary: 'Describe a user. The result is empty if there is none of that name.',
      example: 'root',
      params: { name, root },
      run: async ({ name, root }, context) => (await new Directory(context, root).user(name)) ?? {},
    }),
    defineFunction({
      name: 'user.getent',
      summary: 'Describe every user.',
      params: { refresh, root },
      run: ({ root }, context) => new Directory(context, root).users(),
    }),
    defineFunction({
      name: 'user.list_users',
      summary: 'List the names of all users.',
      params: { root },
      run: ({ root }, context) => new Directory(context, root).userNames(),
    }),
    defineFunction({
      name: 'user.list_groups',
      summary: 'List the groups of a user.',
      example: 'root',
      params: { name },
      run: async ({ name }, context) => (await new Directory(context).user(name))?.groups ?? [],
    }),
    defineFunction({
      name: 'user.primary_group',
      summary: "Return the name of a user's primary group.",
      example: 'root',
      params: { name },
      async run({ name }, context) {
        const directory = new Directory(context);
        const user = await directory.user(name);
        if (!user) return noteFailure(context, `there is no user '${name}'`);
        return (await directory.group(user.gid))?.name ?? null;
      },
    }),
  ];
}

export function userFunctions(): ExecutionFunction[] {
  const text = t.text.optional();
  return [
    ...readers(),
    defineFunction({
      name: 'user.add',
      summary: 'Create a user.',
      example: 'alice shell=/bin/bash',
      params: {
        name,
        uid: blankable(accountId),
        gid: blankable(groupKey),
        groups: nameList.optional(),
        home: text,
        shell: text,
        unique,
        system: flag.default(false),
        fullname: text,
        roomnumber: text,
        workphone: text,
        homephone: text,
        other: text,
        createhome: flag.default(true),
        loginclass,
        nologinit: flag.default(false),
        root,
        usergroup: flag.optional(),
        local,
      },
      run: (args, context) =>
        succeeds(context, () => addUser(new Directory(context, args.root), { ...args, gecos: args })),
    }),
    defineFunction({
      name: 'user.delete',
      summary: 'Delete a user.',
      example: 'name remove=True force=True',
      params: {
        name,
        remove: flag.default(false).about('Deletes the home and the mail too.'),
        force: flag.default(false).about('Deletes a user who is logged in.'),
        root,
        local,
      },
      run: ({ name, remove, force, root }, context) =>
        succeeds(context, () => deleteUser(new Directory(context, root), name, remove, force)),
    }),
    setter('uid', accountId, (uid) => ['-u', String(uid)]),
    setter('gid', groupKey, (gid) => ['-g', String(gid)]),
    setter('shell', t.text, (shell) => ['-s', field(shell, 'shell')]),
    ...GECOS_FIELDS.map(detailSetter),
    defineFunction({
      name: 'user.chhome',
      summary: 'Change the home of a user.',
      params: { name, home: t.text, persist: flag.default(false).about('Moves the files there.'), root },
      run: ({ name, home, persist, root }, context) =>
        modify(context, { name, root }, () => ['-d', homePath(home), ...when(persist, '-m')]),
    }),
    defineFunction({
      name: 'user.chgroups',
      summary: 'Set the supplementary groups of a user, or add to them.',
      example: 'alice sudo,adm append=True',
      params: { name, groups: nameList, append: flag.default(false), root },
      run: ({ name, groups, append, root }, context) =>
        succeeds(context, () =>
          modifyUser(new Directory(context, root), name, [
            ...when(append, '-a'),
            '-G',
            groups.map(accountName).join(','),
          ]),
        ),
    }),
    defineFunction({
      name: 'user.rename',
      summary: 'Change the login name of a user.',
      params: { name, new_name: t.text, root },
      run: ({ name, new_name, root }, context) => modify(context, { name, root }, () => ['-l', accountName(new_name)]),
    }),
  ];
}
