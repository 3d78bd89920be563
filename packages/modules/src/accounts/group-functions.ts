import { blankable, defineFunction, type ExecutionFunction, flag, succeeds } from '@muster/runtime';
import { t } from '@muster/values';
import { Directory } from './directory.ts';
import { addGroup, deleteGroup, renumberGroup, setMembers, setMembership } from './edits.ts';
import { accountId, local, nameList, refresh, root } from './parameters.ts';

export function groupFunctions(): ExecutionFunction[] {
  const name = t.text;
  const non_unique = flag.default(false).about('Allows a gid that another group has.');
  return [
    defineFunction({
      name: 'group.info',
      summary: 'Describe a group. The result is empty if there is none of that name.',
      example: 'adm',
      params: { name, root },
      run: async ({ name, root }, context) => (await new Directory(context, root).group(name)) ?? {},
    }),
    defineFunction({
      name: 'group.getent',
      summary: 'Describe every group.',
      params: { refresh, root },
      run: ({ root }, context) => new Directory(context, root).groups(),
    }),
    defineFunction({
      name: 'group.add',
      summary: 'Create a group.',
      example: 'deploy 4100',
      params: { name, gid: blankable(accountId), system: flag.default(false), root, non_unique, local },
      run: (args, context) => succeeds(context, () => addGroup(new Directory(context, args.root), args.name, args)),
    }),
    defineFunction({
      name: 'group.delete',
      summary: 'Delete a group.',
      params: { name, root, local },
      run: ({ name, root }, context) => succeeds(context, () => deleteGroup(new Directory(context, root), name)),
    }),
    defineFunction({
      name: 'group.chgid',
      summary: 'Change the gid of a group.',
      params: { name, gid: accountId, root, non_unique },
      run: (args, context) =>
        succeeds(context, () => renumberGroup(new Directory(context, args.root), args.name, args)),
    }),
    defineFunction({
      name: 'group.adduser',
      summary: 'Add a user to a group.',
      params: { name, username: t.text, root },
      run: ({ name, username, root }, context) =>
        succeeds(context, () => setMembership(new Directory(context, root), name, username, true)),
    }),
    defineFunction({
      name: 'group.deluser',
      summary: 'Take a user out of a group.',
      params: { name, username: t.text, root },
      async run({ name, username, root }, context) {
        const directory = new Directory(context, root);
        const isMember = (await directory.group(name))?.members.includes(username);
        return !isMember || succeeds(context, () => setMembership(directory, name, username, false));
      },
    }),
    defineFunction({
      name: 'group.members',
      summary: 'Replace the members of a group.',
      example: 'deploy alice,bob',
      params: { name, members_list: nameList, root },
      run: ({ name, members_list, root }, context) =>
        succeeds(context, () => setMembers(new Directory(context, root), name, members_list)),
    }),
  ];
}
