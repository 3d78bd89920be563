import { t } from '@muster/values';
import { Directory } from '../accounts/directory.ts';
import { addGroup, deleteGroup, renumberGroup, setMembers, setMembership } from '../accounts/edits.ts';
import { accountId, nameList, root } from '../accounts/parameters.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { flag, unused } from '../parameters.ts';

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
      params: { refresh: unused, root },
      run: ({ root }, context) => new Directory(context, root).groups(),
    }),
    defineFunction({
      name: 'group.add',
      summary: 'Create a group.',
      example: 'deploy 4100',
      params: { name, gid: accountId.optional(), system: flag.default(false), root, non_unique },
      run: (args, context) => addGroup(new Directory(context, args.root), args.name, args).then(() => true),
    }),
    defineFunction({
      name: 'group.delete',
      summary: 'Delete a group.',
      params: { name, root },
      run: ({ name, root }, context) => deleteGroup(new Directory(context, root), name).then(() => true),
    }),
    defineFunction({
      name: 'group.chgid',
      summary: 'Change the gid of a group.',
      params: { name, gid: accountId, root, non_unique },
      run: (args, context) => renumberGroup(new Directory(context, args.root), args.name, args).then(() => true),
    }),
    defineFunction({
      name: 'group.adduser',
      summary: 'Add a user to a group.',
      params: { name, username: t.text, root },
      run: ({ name, username, root }, context) =>
        setMembership(new Directory(context, root), name, username, true).then(() => true),
    }),
    defineFunction({
      name: 'group.deluser',
      summary: 'Take a user out of a group.',
      params: { name, username: t.text, root },
      async run({ name, username, root }, context) {
        const directory = new Directory(context, root);
        const isOutside = (await directory.group(name))?.members.includes(username) === false;
        if (!isOutside) await setMembership(directory, name, username, false);
        return true;
      },
    }),
    defineFunction({
      name: 'group.members',
      summary: 'Replace the members of a group.',
      example: 'deploy alice,bob',
      params: { name, members_list: nameList, root },
      run: ({ name, members_list, root }, context) =>
        setMembers(new Directory(context, root), name, members_list).then(() => true),
    }),
  ];
}
