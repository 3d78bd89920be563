import { badLink } from './failure.ts';

/** libpq's grammar, which is not that of the web: there may be several hosts, `+` is no space, and `#` ends nothing. */
const PARTS = /^postgres(?:ql)?:\/\/(?:([^:@/]*)(?::([^@/]*))?@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST = /^(?:\[([^\]]+)\]|(?!\[)([^:]*))(?::(.*))?$/s;

function decoded(text: string): string {
  try {
    if (!text.includes('%00')) return decodeURIComponent(text);
  } catch {
    // Reported below, without the text.
  }
  throw badLink('it has a % that does not begin the code of a character. Write a % itself as %25');
}

function hostAndPort(entry: string): [host: string, port: string] {
  const match = HOST.exec(entry);
  if (!match) throw badLink('an IPv6 address must be written as [address] or [address]:port');
  return [match[1] ?? match[2] ?? '', match[3] ?? ''];
}

function parameterOf(pair: string): [name: string, value: string] {
  const [name, value, ...more] = pair.split('=').map(decoded);
  // Anything else may be the rest of a password with an & in it.
  if (name === undefined || value === undefined || !/^[\w.-]+$/.test(name))
    throw badLink('each parameter must be written as name=value. Within a value, write & as %26');
  if (more.length > 0) throw badLink(`the value of ${name} has an =. Write it as %3D`);
  if (name === 'ssl' && value === 'true') return ['sslmode', 'require'];
  if (name === 'requiressl') return ['sslmode', value.startsWith('1') ? 'require' : 'prefer'];
  return [name, value];
}

/** Gives the URL's parameters by libpq's names. A later one replaces an earlier one. */
export function parseUrl(url: string): Map<string, string> {
  const match = PARTS.exec(url);
  if (!match) throw badLink('it must begin with postgres:// or postgresql://');
  const [, user = '', password = '', hosts = '', dbname = '', query = ''] = match;
  // libpq would take pieces of the password for these names, and every message shows them.
  if (`${hosts}${dbname}`.includes('@') || user.includes('?') || /\?\w+=/.test(password))
    throw badLink('it has an @ or a / out of place. Within a name or a password, write them as %40 and %2F');
  const entries = hosts.split(',').map(hostAndPort);
  const [host, port] = [0, 1].map((index) => entries.map((entry) => entry[index]).join());
  const placed = Object.entries({ user, password, host, port, dbname }).flatMap(([name, text]): [string, string][] =>
    text ? [[name, decoded(text)]] : [],
  );
  return new Map([...placed, ...(query ? query.replace(/&$/, '').split('&').map(parameterOf) : [])]);
}
