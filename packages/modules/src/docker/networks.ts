import { flag, moot } from '@muster/runtime';
import { ArgumentError, type InferFields, isDict, str, t } from '@muster/values';
import ipaddr from 'ipaddr.js';
import { findNamed } from './containers.ts';
import type { Endpoint, Endpoints } from './endpoints.ts';
import { type Engine, type Json, type JsonObject, route } from './engine.ts';
import { form, itemsOf, optionals, pairs, strictly } from './forms.ts';
import { type Asked, type Differences, sorted, spelling } from './records.ts';
import { rawObject } from './settings.ts';
import { aliasParameters, checkAddresses, libraryOnly, translation, withoutAliases } from './translation.ts';

type Pool = { Subnet?: string; IPRange?: string; Gateway?: string; AuxiliaryAddresses?: Record<string, string> };

/** The fields that a network is made with. */
export type NetworkDefinition = JsonObject & {
  Options?: JsonObject | null;
  IPAM?: { Driver?: string; Options?: JsonObject | null; Config?: Pool[] | null };
};

export type Network = NetworkDefinition & {
  Name: string;
  Id: string;
  Created: string;
  Containers?: Record<string, JsonObject> | null;
};

const POOL_ALIASES: Readonly<Record<string, string>> = { ip_range: 'iprange', aux_address: 'aux_addresses' };
const ALIASES = { ...POOL_ALIASES, driver_opt: 'options', driver_opts: 'options', ipv6: 'enable_ipv6' };

const poolFields = optionals({ subnet: t.text, iprange: t.text, gateway: t.text, aux_addresses: pairs('=') });

const pools = form('a list of dictionaries', (value) => {
  const items = itemsOf(value);
  if (!items.every(isDict)) return undefined;
  return items.map((pool) =>
    strictly(poolFields, new Map([...pool].map(([key, member]) => [POOL_ALIASES[str(key)] ?? key, member]))),
  );
});

const settings = {
  ...optionals({
    driver: t.text,
    options: pairs('='),
    internal: flag,
    labels: pairs('=', ''),
    enable_ipv6: flag,
    attachable: flag,
    ingress: flag,
    scope: t.text,
    ipam: rawObject.about("The Engine API's IPAM, in place of the arguments for addresses."),
    ipam_driver: t.text,
    ipam_opts: pairs('='),
    ipam_pools: pools.about('Each has a subnet, and may have an iprange, a gateway and aux_addresses.'),
  }),
  ...poolFields,
};

export const networkParameters = {
  ...translation,
  ...settings,
  ...aliasParameters(ALIASES, settings),
  check_duplicate: moot('A second network of one name is always refused.'),
  catch_api_errors: libraryOnly,
};

export function networkDefinition(bound: InferFields<typeof networkParameters>): NetworkDefinition {
  const args = withoutAliases(bound, ALIASES);
  const hasOwnPool = args.subnet || args.iprange || args.gateway || args.aux_addresses;
  const given = [...(hasOwnPool ? [args] : []), ...(args.ipam_pools ?? [])];
  if (args.ipam && (given.length > 0 || args.ipam_driver || args.ipam_opts))
    throw new ArgumentError('ipam cannot be given with the other arguments for addresses');
  const Config = given.map(({ subnet, iprange, gateway, aux_addresses }): Pool => {
    if (!subnet) throw new ArgumentError('each pool of addresses needs a subnet');
    const wrong = [subnet, iprange].find((range) => range && !ipaddr.isValidCIDR(range));
    if (wrong && args.validate_ip_addrs) throw new ArgumentError(`'${wrong}' is not a subnet`);
    checkAddresses(args, `the pool ${subnet}`, [gateway, ...Object.values(aux_addresses ?? {})]);
    return { Subnet: subnet, IPRange: iprange, Gateway: gateway, AuxiliaryAddresses: aux_addresses };
  });
  // Docker reads `true`, and not Python's `True`, in some of these.
  const options = Object.entries(args.options ?? {}).map(([key, value]) => [
    key,
    value.replace(/^(True|False)$/, (word) => word.toLowerCase()),
  ]);
  return {
    Driver: args.driver,
    Options: Object.fromEntries(options),
    Internal: args.internal,
    Labels: args.labels,
    EnableIPv6: args.enable_ipv6,
    Attachable: args.attachable,
    Ingress: args.ingress,
    Scope: args.scope,
    IPAM: args.ipam ?? { Driver: args.ipam_driver ?? 'default', Options: args.ipam_opts, Config },
  };
}

export async function networkNames(engine: Engine): Promise<string[]> {
  return (await engine.get<Network[]>('/networks')).map(({ Name }) => Name);
}

export function findNetwork(engine: Engine, name: string): Promise<Network | undefined> {
  return findNamed<Network>(engine, route`/networks/${name}`, name, () => networkNames(engine));
}

export interface Member {
  readonly id: string;
  readonly name: string;
  readonly endpoint: Endpoint;
}

/** The containers on a network. Docker's report of the network leaves out those that are stopped. */
export async function membersOf(engine: Engine, network: string): Promise<Member[]> {
  type Listed = { Id: string; Name: string; NetworkSettings?: { Networks?: Endpoints | null } };
  const listed = await engine.get<Listed[]>('/containers/json', { all: true });
  const members: Member[] = [];
  for (const { Id } of listed.filter(({ NetworkSettings }) => NetworkSettings?.Networks?.[network])) {
    // The listing lacks the aliases.
    const { Name, NetworkSettings } = await engine.get<Listed>(route`/containers/${Id}/json`);
    members.push({ id: Id, name: Name.replace(/^\//, ''), endpoint: NetworkSettings?.Networks?.[network] ?? {} });
  }
  return members;
}

function plainAddress(text: string | undefined): string | undefined {
  return text?.replace(/^[^/]+/, (address) => (ipaddr.isValid(address) ? ipaddr.parse(address).toString() : address));
}

/** The engine chooses the pools if none is given, and the gateway of a pool that names none. */
function hasPools(found: readonly Pool[], wanted: readonly Pool[], hasIpv6: boolean): boolean {
  const isSix = ({ Subnet }: Pool): boolean => Subnet?.includes(':') === true;
  const isChosen = (pool: Pool): boolean =>
    !wanted.some((each) => isSix(each) === isSix(pool)) &&
    !pool.IPRange &&
    !spelling(pool.AuxiliaryAddresses) &&
    (hasIpv6 || !isSix(pool));
  const spelled = (pool: Pool): JsonObject => {
    const Subnet = plainAddress(pool.Subnet);
    const hasGateway = wanted.some((each) => plainAddress(each.Subnet) === Subnet && each.Gateway);
    return {
      Subnet,
      IPRange: plainAddress(pool.IPRange),
      Gateway: hasGateway && plainAddress(pool.Gateway),
      aux: pool.AuxiliaryAddresses,
    };
  };
  return String(sorted(found.filter((pool) => !isChosen(pool)).map(spelled))) === String(sorted(wanted.map(spelled)));
}

/** The fields that the record keeps. */
export function askedOfNetwork({ IPAM, Labels, ...rest }: NetworkDefinition): JsonObject {
  return { ...rest, Labels: sorted(Object.entries(Labels ?? {})), pools: IPAM?.Config, ipamOptions: IPAM?.Options };
}

/** Docker adds these options by itself. */
const DOCKERS_OWN = /^com\.docker\.network\.(enable_ipv[46]|driver\.overlay\.vxlanid_list|driver\.mtu)$/;

/** In Salt's shape. Empty if the network can stay. */
export function networkChanges(
  found: Network,
  wanted: NetworkDefinition,
  asked: Asked | undefined,
  isPodman: boolean,
): JsonObject {
  const fields = askedOfNetwork(wanted);
  const change = (old: Json | undefined, now: Json | undefined) => ({ old: old ?? null, new: now ?? null });
  const differs = (field: string, agrees: boolean): boolean => !agrees && !asked?.was(field, fields[field]);
  const wasOther = (field: string): boolean => asked !== undefined && !asked.was(field, fields[field]);
  const same = (a: Json | undefined, b: Json | undefined): boolean => spelling(a) === spelling(b);

  const plain: Differences = {};
  const expected: JsonObject = { ...wanted, Driver: wanted.Driver ?? 'bridge', Scope: wanted.Scope ?? found.Scope };
  for (const field of ['Driver', 'Internal', 'EnableIPv6', 'Attachable', 'Ingress', 'Scope'])
    if (differs(field, same(found[field], expected[field])))
      plain[field] = change(found[field], expected[field] ?? false);
  if (!same(askedOfNetwork(found).Labels, fields.Labels)) plain.Labels = change(found.Labels, wanted.Labels ?? {});

  const [options, present] = [wanted.Options ?? {}, found.Options ?? {}];
  const isLeftOver = (key: string): boolean =>
    wasOther('Options') ? !/enable_ipv[46]$/.test(key) : !isPodman && !DOCKERS_OWN.test(key);
  const keys = [...Object.keys(options), ...Object.keys(present).filter(isLeftOver)];
  const Options = Object.fromEntries(
    keys
      .filter((key) => differs('Options', String(present[key]).toLowerCase() === String(options[key]).toLowerCase()))
      .map((key) => [key, change(present[key], options[key])]),
  );

  const IPAM: Differences = {};
  const [before, after] = [found.IPAM ?? {}, wanted.IPAM ?? {}];
  if (!isPodman && (before.Driver || 'default') !== (after.Driver || 'default'))
    IPAM.Driver = change(before.Driver, after.Driver);
  if (differs('ipamOptions', same(before.Options, after.Options) || (isPodman && !after.Options)))
    IPAM.Options = change(before.Options, after.Options);
  if (differs('pools', hasPools(before.Config ?? [], after.Config ?? [], wanted.EnableIPv6 === true)))
    IPAM.Config = change(before.Config, after.Config);
  const nested = Object.entries({ Options, IPAM }).filter(([, each]) => Object.keys(each).length > 0);
  return { ...plain, ...Object.fromEntries(nested) };
}
