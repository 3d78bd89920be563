import type { MasterConfig } from '@muster/config';
import { str } from '@muster/values';
import { type Client, type Entry, InvalidCredentialsError, SASL_MECHANISMS } from 'ldapts';
import type { Authenticator, AuthenticatorParts } from '../authenticator.ts';
import { directoryOf } from './connection.ts';
import { groupsOf } from './groups.ts';
import { bindNameFor, filterFor, hasOtherJinja, hasPlaceholder, isDn, nameOf, namePlaceIn } from './names.ts';

const SCOPES = ['base', 'one', 'sub'] as const;

interface Person {
  readonly dn: string;
  readonly name: string;
}

/** Checks the password, and leaves the connection bound as whoever searches for groups. */
type SignIn = (client: Client, typed: string, password: string) => Promise<Person | undefined>;

async function binds(client: Client, name: string, password: string): Promise<boolean> {
  // An empty password makes an anonymous bind, and the library takes a name such as EXTERNAL for a SASL mechanism.
  if (password === '' || SASL_MECHANISMS.some((mechanism) => mechanism === name)) return false;
  try {
    await client.bind(name, password);
    return true;
  } catch (error) {
    if (error instanceof InvalidCredentialsError) return false;
    throw error;
  }
}

function finderOf(
  config: MasterConfig,
  filter: string,
): (client: Client, typed: string) => Promise<Person | undefined> {
  const place = namePlaceIn(filter);
  if (!place) throw new Error('auth.ldap.filter must compare an attribute with the name, as in uid={{ username }}');
  const search = async (client: Client, name: string): Promise<Entry | undefined> => {
    const { searchEntries } = await client.search(config['auth.ldap.basedn'], {
      scope: SCOPES[config['auth.ldap.scope']] ?? 'sub',
      filter: filterFor(filter, name),
      attributes: [place.attribute],
    });
    if (searchEntries.length > 1) throw new Error('auth.ldap.filter finds more than one entry');
    return searchEntries[0];
  };
  return async (client, typed) => {
    const entry = await search(client, typed);
    if (!entry) return undefined;
    const name = nameOf(entry, place);
    // The name has to lead back to this entry alone, or editing one's own entry could claim another user's name.
    return name === typed || (await search(client, name))?.dn === entry.dn ? { dn: entry.dn, name } : undefined;
  };
}

function searchThenBind(config: MasterConfig): SignIn {
  const find = finderOf(config, config['auth.ldap.filter']);
  const bindpw = config['auth.ldap.bindpw'];
  return async (client, typed, password) => {
    const searcher = bindpw && bindNameFor(config['auth.ldap.binddn'], typed);
    if (bindpw && !(await binds(client, searcher, bindpw))) throw new Error('auth.ldap.binddn or bindpw is wrong');
    const person = await find(client, typed);
    if (!person || !(await binds(client, person.dn, password))) return undefined;
    if (bindpw) await client.bind(searcher, bindpw);
    return person;
  };
}

function bindByDn(template: string): SignIn {
  const place = namePlaceIn(template);
  if (!place) throw new Error('auth.ldap.binddn must give the name to an attribute, as in uid={{ username }}');
  return async (client, typed, password) => {
    const dn = bindNameFor(template, typed);
    if (!(await binds(client, dn, password))) return undefined;
    const [entry] = (await client.search(dn, { scope: 'base', attributes: [place.attribute] })).searchEntries;
    if (!entry) throw new Error(`${dn} may not read its own entry`);
    return { dn: entry.dn, name: nameOf(entry, place) };
  };
}

function bindByDomainName(config: MasterConfig): SignIn {
  const attribute = config['auth.ldap.activedirectory'] ? config['auth.ldap.accountattributename'] : 'sAMAccountName';
  const byAccount = `(&(${attribute}={{ username }})(objectClass=${config['auth.ldap.persontype']}))`;
  const find = finderOf(config, config['auth.ldap.filter'] || byAccount);
  return async (client, typed, password) => {
    if (!(await binds(client, bindNameFor(config['auth.ldap.binddn'], typed), password))) return undefined;
    const person = await find(client, typed);
    if (!person) throw new Error('the password is right, but no entry has that name');
    // The name that binds and the name that is searched for can belong to two accounts.
    return (await binds(client, person.dn, password)) ? person : undefined;
  };
}

function signInOf(config: MasterConfig): SignIn {
  const binddn = config['auth.ldap.binddn'];
  if (config['auth.ldap.bindpw'] && !binddn) throw new Error('auth.ldap.bindpw needs auth.ldap.binddn');
  if (config['auth.ldap.bindpw']) return searchThenBind(config);
  if (hasPlaceholder(binddn)) return isDn(binddn) ? bindByDn(binddn) : bindByDomainName(config);
  if (config['auth.ldap.anonymous']) return searchThenBind(config);
  throw new Error('set auth.ldap.bindpw, or auth.ldap.anonymous, or an auth.ldap.binddn with {{ username }}');
}

function checkSettings(config: MasterConfig): void {
  for (const option of ['auth.ldap.binddn', 'auth.ldap.filter', 'auth.ldap.group_filter'] as const) {
    if (hasOtherJinja(config[option])) throw new Error(`${option} may hold no Jinja but {{ username }}`);
  }
  if (config['auth.ldap.freeipa'] && !(config['auth.ldap.group_basedn'] && config['auth.ldap.group_filter']))
    throw new Error('auth.ldap.freeipa needs auth.ldap.group_basedn and auth.ldap.group_filter');
}

export function ldapAuthenticator({ config, settings }: AuthenticatorParts): Authenticator {
  checkSettings(config);
  const signIn = signInOf(config);
  const directory = directoryOf(config);
  const listed = [...settings.keys()].map(str);
  // A list written for `jsmith` is also that of the entry `JSmith`, who would otherwise get the list of '*'.
  const asListed = (name: string): string =>
    listed.includes(name) ? name : (listed.find((key) => key.toLowerCase() === name.toLowerCase()) ?? name);
  return (typed, password) =>
    directory(async (client) => {
      const person = await signIn(client, typed, password);
      return person && { user: asListed(person.name), groups: await groupsOf(client, config, person.name, person.dn) };
    });
}
