import type { MasterConfig } from '@muster/config';
import { type Client, type Entry, Filter, NoSuchObjectError } from 'ldapts';
import { filterFor, firstValueOf, valuesOf } from './names.ts';

export async function groupsOf(client: Client, config: MasterConfig, name: string, dn: string): Promise<string[]> {
  const basedn = config['auth.ldap.basedn'];
  const member = config['auth.ldap.accountattributename'];
  const memberOf = config['auth.ldap.groupattribute'];
  const groupsWith = (attribute: string, value: string): string =>
    `(&(${attribute}=${Filter.escape(value)})(objectClass=${config['auth.ldap.groupclass']}))`;
  const search = async (base: string, filter: string): Promise<Entry[]> => {
    try {
      return (await client.search(base, { filter, attributes: ['cn', member, memberOf] })).searchEntries;
    } catch (error) {
      // A directory need not have groups.
      if (error instanceof NoSuchObjectError) return [];
      throw error;
    }
  };
  const commonName = (entry: Entry): string[] => valuesOf(entry, 'cn').slice(0, 1);

  if (config['auth.ldap.activedirectory']) return (await search(basedn, groupsWith('member', dn))).flatMap(commonName);
  if (config['auth.ldap.freeipa']) {
    const found = await search(config['auth.ldap.group_basedn'], filterFor(config['auth.ldap.group_filter'], name));
    return found
      .filter((entry) => [member, memberOf].flatMap((each) => valuesOf(entry, each).map(firstValueOf)).includes(name))
      .map((entry) => firstValueOf(entry.dn));
  }
  if (!basedn) return [];
  const unit = config['auth.ldap.groupou'];
  const found = await search(unit ? `ou=${unit},${basedn}` : basedn, groupsWith(member, name));
  // With a class of users as `groupclass`, the search finds the user's own entry, which lists the groups.
  return found.flatMap((entry) => (entry.dn === dn ? valuesOf(entry, memberOf).map(firstValueOf) : commonName(entry)));
}
