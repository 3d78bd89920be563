import type { Resolver } from 'node:dns/promises';
import type { Grains, Machine } from './machine.ts';

/** For all look-ups together. A name server that is down must not hold up a minion's start. */
const DNS_DEADLINE_MS = 500;

export type NameServer = Pick<Resolver, 'resolve4' | 'resolve6' | 'reverse' | 'cancel'>;

interface ResolverSettings {
  readonly nameservers: string[];
  readonly domain: string;
  readonly search: string[];
  readonly sortlist: string[];
  readonly options: string[];
}

interface Host {
  readonly fqdn: string;
  readonly addresses: readonly string[];
}

const isIPv6 = (address: string): boolean => address.includes(':');
const isIPv4 = (address: string): boolean => !isIPv6(address);

function resolverSettings(machine: Machine): ResolverSettings {
  const lines = machine.table('/etc/resolv.conf');
  const all = (keyword: string): string[][] =>
    lines.filter(([first]) => first === keyword).map((line) => line.slice(1));
  return {
    nameservers: [...new Set(all('nameserver').flatMap((words) => words.slice(0, 1)))],
    domain: all('domain').at(-1)?.[0] ?? '',
    search: all('search').at(-1) ?? [],
    sortlist: all('sortlist').flat(),
    options: all('options').flat(),
  };
}

/** Unlike getaddrinfo, these look-ups can be cancelled, so they never keep the process from exiting. */
async function systemNameServer(): Promise<NameServer> {
  const dns = await import('node:dns/promises');
  return new dns.Resolver({ tries: 1 });
}

function fromHostsFile(hosts: readonly string[][], name: string): Host | undefined {
  const naming = (wanted: string): string[][] =>
    hosts.filter((line) => line.slice(1).some((alias) => alias.toLowerCase() === wanted.toLowerCase()));
  const fqdn = naming(name)[0]?.[1];
  return fqdn === undefined ? undefined : { fqdn, addresses: naming(fqdn).map(([address = '']) => address) };
}

function orNothing(answer: Promise<string[]>): Promise<string[]> {
  return answer.catch(() => []);
}

async function fromDns(
  server: NameServer,
  name: string,
  { search, domain }: ResolverSettings,
): Promise<Host | undefined> {
  const qualified = (search.length > 0 ? search : [domain])
    .filter((suffix) => /\w/.test(suffix))
    .map((suffix) => `${name}.${suffix}`);
  const answers = await Promise.all(
    (name.includes('.') ? [name] : [...qualified, name]).map(async (fqdn) => {
      const addresses = await Promise.all([orNothing(server.resolve4(fqdn)), orNothing(server.resolve6(fqdn))]);
      return { fqdn, addresses: addresses.flat() };
    }),
  );
  return answers.find(({ addresses }) => addresses.length > 0);
}

/** The grains that name this machine. `fqdns` has the names of `ownAddresses`. DNS is asked only what /etc/hosts lacks. */
export async function nameGrains(
  machine: Machine,
  ownAddresses: readonly string[],
  connect: () => Promise<NameServer> = systemNameServer,
): Promise<Grains> {
  const { hostname } = machine.facts;
  const settings = resolverSettings(machine);
  const hosts = machine.table('/etc/hosts');
  const listedHost = fromHostsFile(hosts, hostname);
  const listedNames = (address: string): string[] | undefined => hosts.find(([listed]) => listed === address)?.slice(1);
  const needsDns = settings.nameservers.length > 0 && (!listedHost || !ownAddresses.every(listedNames));
  const server = needsDns ? await connect() : undefined;
  const deadline = server && setTimeout(() => server.cancel(), DNS_DEADLINE_MS);
  const [found, reverseNames] = await Promise.all([
    listedHost ?? (server && fromDns(server, hostname, settings)),
    Promise.all(
      ownAddresses.map((address) => listedNames(address) ?? (server ? orNothing(server.reverse(address)) : [])),
    ),
  ]);
  clearTimeout(deadline);

  const { fqdn = hostname, addresses = [] } = found ?? {};
  const [host, ...domain] = fqdn.split('.');
  const { nameservers, ...others } = settings;
  return {
    nodename: hostname,
    localhost: hostname,
    fqdn,
    host,
    domain: domain.join('.'),
    fqdn_ip4: [...new Set(addresses.filter(isIPv4))],
    fqdn_ip6: [...new Set(addresses.filter(isIPv6))],
    fqdns: [
      ...new Set(reverseNames.flatMap((names) => names.filter((name, index) => index === 0 || name.includes('.')))),
    ].sort(),
    dns: {
      nameservers,
      ip4_nameservers: nameservers.filter(isIPv4),
      ip6_nameservers: nameservers.filter(isIPv6),
      ...others,
    },
  };
}
