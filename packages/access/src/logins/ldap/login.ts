// An LDAP login checks the password by binding to the directory as the user, and then reads the user's groups and
// whether the account is locked or has expired. A directory accepts many spellings of one name, so the name that access
// lists are matched against is read from the user's entry.
import type { MasterConfig } from '@muster/config';
import { str } from '@muster/values';
import {
  BusyError,
  type Client,
  type Entry,
  InvalidCredentialsError,
  ResultCodeError,
  SASL_MECHANISMS,
  UnavailableError,
} from 'ldapts';
import {
  type Account,
  AccountRefused,
  type Authenticator,
  type AuthenticatorParts,
  type Credentials,
} from '../authenticator.ts';
import { marksOfOpenAccount } from './account.ts';
import { directoryOf } from './connection.ts';
import { groupsOf } from './groups.ts';
import { bindNameFor, filterFor, hasOtherJinja, hasPlaceholder, isDn, nameOf, namePlaceIn } from './names.ts';

const SCOPES = ['base', 'one', 'sub'] as const;

interface Person {
  readonly dn: string;
  readonly name: string;
}

type Find = (client: Client, typed: string) => Promise<Person | undefined>;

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

function finderOf(config: MasterConfig, filter: string): Find {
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

/** Does nothing without `bindpw`. */
async function bindAsSearcher(client: Client, config: MasterConfig, name: string): Promise<void> {
  const bindpw = config['auth.ldap.bindpw'];
  if (bindpw && !(await binds(client, bindNameFor(config['auth.ldap.binddn'], name), bindpw)))
    throw new Error('auth.ldap.binddn or bindpw is wrong');
}

function searchThenBind(config: MasterConfig): SignIn {
  const find = finderOf(config, config['auth.ldap.filter']);
  return async (client, typed, password) => {
    await bindAsSearcher(client, config, typed);
    const person = await find(client, typed);
    if (!person || !(await binds(client, person.dn, password))) return undefined;
    await bindAsSearcher(client, config, typed);
    return person;
  };
}

function ownEntryReader(template: string): Find {
  const place = namePlaceIn(template);
  if (!place) throw new Error('auth.ldap.binddn must give the name to an attribute, as in uid={{ username }}');
  return async (client, typed) => {
    const dn = bindNameFor(template, typed);
    const [entry] = (await client.search(dn, { scope: 'base', attributes: [place.attribute] })).searchEntries;
    if (!entry) throw new AccountRefused(`${dn} may not read its own entry`);
    return { dn: entry.dn, name: nameOf(entry, place) };
  };
}

function bindByDn(template: string): SignIn {
  const read = ownEntryReader(template);
  return async (client, typed, password) =>
    (await binds(client, bindNameFor(template, typed), password)) ? read(client, typed) : undefined;
}

function filterOf(config: MasterConfig): string {
  const attribute = config['auth.ldap.activedirectory'] ? config['auth.ldap.accountattributename'] : 'sAMAccountName';
  return (
    config['auth.ldap.filter'] || `(&(${attribute}={{ username }})(objectClass=${config['auth.ldap.persontype']}))`
  );
}

function bindByDomainName(config: MasterConfig): SignIn {
  const find = finderOf(config, filterOf(config));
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

/** Rechecks a token that holds no password when no search account is configured. If that fails, the user logs in again. */
function anonymousFinder(config: MasterConfig): Find {
  const binddn = config['auth.ldap.binddn'];
  const find = hasPlaceholder(binddn) && isDn(binddn) ? ownEntryReader(binddn) : finderOf(config, filterOf(config));
  return (client, name) =>
    find(client, name).catch((error: unknown) => {
      if (!(error instanceof ResultCodeError) || error instanceof BusyError || error instanceof UnavailableError)
        throw error;
      throw new AccountRefused('the directory does not show the account without its password');
    });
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
  const accountOf = async (client: Client, person: Person | undefined): Promise<Account | undefined> =>
    person && {
      user: asListed(person.name),
      marks: await marksOfOpenAccount(client, person.dn),
      groups: await groupsOf(client, config, person.name, person.dn),
    };
  const logIn = ({ username, password }: Credentials): Promise<Account | undefined> =>
    directory(async (client) => accountOf(client, await signIn(client, username, password)));
  const needsPassword = !config['auth.ldap.bindpw'];
  const lookUp = needsPassword ? anonymousFinder(config) : finderOf(config, config['auth.ldap.filter']);
  return {
    logIn,
    needsPassword,
    async recheck({ user, credentials }) {
      if (!needsPassword || !credentials) {
        return directory(async (client) => {
          await bindAsSearcher(client, config, user);
          return accountOf(client, await lookUp(client, user));
        });
      }
      const account = await logIn(credentials);
      if (!account) throw new AccountRefused('the directory no longer takes the name and the password');
      return account;
    },
  };
}
