import { runQuery } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, moot } from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import { type AccessList, entryName, entryText, entryType, permissions, readLists, setfacl } from './lists.ts';

function described({ heading, entries }: AccessList): Plain {
  const byKind = (isDefault: boolean): Record<string, Plain[]> => {
    const kinds: Record<string, Plain[]> = {};
    for (const { kind, name, effective } of entries.filter((entry) => entry.isDefault === isDefault)) {
      const [read, write, execute] = [...'rwx'].map((letter) => effective.includes(letter));
      const octal = 4 * Number(read) + 2 * Number(write) + Number(execute);
      const shown = name || heading[kind === 'user' ? 'owner' : kind] || '';
      kinds[kind] = [...(kinds[kind] ?? []), { [shown]: { permissions: { read, write, execute }, octal } }];
    }
    return kinds;
  };
  const bits = ['suid', 'sgid', 'sticky'].filter((_, place) => (heading.flags?.[place] ?? '-') !== '-');
  return {
    comment: heading,
    ...Object.fromEntries(bits.map((bit) => [bit, true])),
    ...byKind(false),
    ...(entries.some(({ isDefault }) => isDefault) && { defaults: byKind(true) }),
  };
}

export function aclFunctions(): ExecutionFunction[] {
  const recursive = flag.default(false);
  const entry = { acl_type: entryType, acl_name: entryName.default('') };
  return [
    defineFunction({
      name: 'acl.version',
      summary: 'Give the version of getfacl.',
      run: async (_, context) => (await runQuery(context, ['getfacl', '--version'])).trim().replace(/^\S+ /, ''),
    }),
    defineFunction({
      name: 'acl.getfacl',
      summary: 'Give the access control lists of files, with the permissions that the mask leaves.',
      example: '/srv/data',
      rest: t.text,
      options: { recursive },
      run: async (args, context) =>
        Object.fromEntries((await readLists(context, args.rest, args)).map((list) => [list.path, described(list)])),
    }),
    defineFunction({
      name: 'acl.modfacl',
      summary: 'Add or change an entry in the lists of files.',
      example: 'user deploy rw /srv/data',
      params: { ...entry, perms: permissions.default('') },
      rest: t.text,
      options: { recursive, raise_err: moot('A failure is always an error.') },
      async run({ acl_type, acl_name, perms, rest, recursive }, context) {
        await setfacl(context, ['-m', entryText(acl_type, acl_name, perms)], rest, recursive);
        return true;
      },
    }),
    defineFunction({
      name: 'acl.delfacl',
      summary: 'Remove an entry from the lists of files.',
      example: 'user deploy /srv/data',
      params: entry,
      rest: t.text,
      options: { recursive },
      async run({ acl_type, acl_name, rest, recursive }, context) {
        await setfacl(context, ['-x', entryText(acl_type, acl_name)], rest, recursive);
        return true;
      },
    }),
    defineFunction({
      name: 'acl.wipefacls',
      summary: "Remove every entry from the lists of files, except those of the file's mode.",
      example: '/srv/data',
      rest: t.text,
      options: { recursive },
      async run({ rest, recursive }, context) {
        await setfacl(context, ['-b'], rest, recursive);
        return true;
      },
    }),
  ];
}
