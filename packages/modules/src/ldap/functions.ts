import { defineFunction, type ExecutionFunction, flag, texts } from '@muster/runtime';
import { type Dict, t } from '@muster/values';
import { type Entry, NoSuchObjectError } from 'ldapts';
import { connectSpec, withDirectory } from './connection.ts';

const SCOPES = { base: 'base', onelevel: 'one', subtree: 'sub', subordinate: 'children' } as const;

/** Values are bytes, as in Salt, whose trees decode them. */
function attributesOf({ dn: _, ...attributes }: Entry, namesOnly: boolean): Dict {
  const all = Object.entries(attributes).map(
    ([name, values]) => [name, [values].flat().map((value) => Buffer.from(value))] as const,
  );
  // The library adds what was asked for and not found.
  const found = all.filter(([, values]) => values.length > 0);
  return new Map(found.map(([name, values]) => [name, namesOnly ? [] : values]));
}

export function ldapFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'ldap3.search',
      summary: 'Search a directory, and give the attributes of each entry by its name. Values are lists of bytes.',
      example: `"{url: 'ldaps://ldap.example.com'}" dc=example,dc=com filterstr='(uid=ann)'`,
      readOnly: true,
      hasSecretReturn: true,
      params: {
        connect_spec: connectSpec,
        base: t.text,
        scope: t.oneOf(['base', 'onelevel', 'subtree', 'subordinate']).default('subtree'),
        filterstr: t.text.default('(objectClass=*)'),
        attrlist: texts.optional(),
        attrsonly: flag.default(false),
      },
      run: ({ connect_spec, base, scope, filterstr, attrlist, attrsonly }, context) =>
        withDirectory(context, connect_spec, async (client) => {
          try {
            const { searchEntries } = await client.search(base, {
              scope: SCOPES[scope],
              filter: filterstr,
              attributes: attrlist,
              timeLimit: 0,
            });
            return new Map(searchEntries.map((entry) => [entry.dn, attributesOf(entry, attrsonly)]));
          } catch (error) {
            if (error instanceof NoSuchObjectError) return {};
            throw error;
          }
        }),
    }),
  ];
}
