import { randomBytes } from 'node:crypto';
import { int } from '@muster/values';
import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { Generator } from '../python/collections.ts';
import { asText } from '../python/convert.ts';
import { type Datum, isMapping, listOf, refuse, truth, Undefined, unmarked } from '../python/datum.ts';
import { IpAddress } from '../python/ip-address.ts';
import { entryOf, type Native, type Natives, native } from '../python/native.ts';

const PRIVATE =
  '0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24 ' +
  '192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ' +
  '::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10';

type Kind = (address: IpAddress) => boolean;

function within(networks: string): Kind {
  return (address) => networks.split(' ').some((network) => IpAddress.parse(network)?.covers(address));
}

const isPublic: Kind = (address) => !within(PRIVATE)(address);
const isLinkLocal = /* @__PURE__ */ within('169.254.0.0/16 fe80::/10');
const isLoopback = /* @__PURE__ */ within('127.0.0.0/8 ::1');
const isSiteLocal = /* @__PURE__ */ within('fec0::/10');

const KINDS: Readonly<Record<string, Kind>> = {
  global: isPublic,
  public: isPublic,
  private: (address) => !isPublic(address),
  'link-local': isLinkLocal,
  link_local: isLinkLocal,
  linklocal: isLinkLocal,
  ll: isLinkLocal,
  loopback: isLoopback,
  lo: isLoopback,
  'site-local': isSiteLocal,
  site_local: isSiteLocal,
  sl: isSiteLocal,
  multicast: (address) => within('224.0.0.0/4 ff00::/8')(address),
  reserved: (address) =>
    address.version === 4 ? within('240.0.0.0/4')(address) : !within('2000::/3 fc00::/7 fe80::/9 ff00::/8')(address),
  unspecified: (address) => address.number === 0n,
};

/** The address, if it is one, of `version` and of every kind that `options` lists. Unknown kinds are ignored. */
function addressOf(datum: Datum, options: Datum, version: Datum): IpAddress | undefined {
  const value = unmarked(datum);
  if (value instanceof Undefined) value.fail();
  const address = typeof value === 'string' ? IpAddress.parse(value) : undefined;
  if (!address || (truth(version) && version !== address.version)) return undefined;
  const kinds = truth(options) ? asText(options).split(',') : [];
  return kinds.every((kind) => entryOf(KINDS, kind.trim())?.(address) ?? true) ? address : undefined;
}

function isSeveral(value: Datum): boolean {
  return Array.isArray(value) || value instanceof Generator;
}

/** Converts an address, or those in a list with IPv4 first. What is no address gives None, or is left out. */
function converted(value: Datum, options: Datum, version: Datum, convert: (address: IpAddress) => Datum): Datum {
  if (!isSeveral(value)) {
    const address = addressOf(value, options, version);
    return address ? convert(address) : null;
  }
  return listOf(value)
    .flatMap((item) => addressOf(item, options, version) ?? [])
    .sort((a, b) => a.version - b.version)
    .map(convert);
}

function recognizing(version: Datum): Native {
  return native('ip_addr options?', (value, options = null) => addressOf(value, options, version) !== undefined);
}

function picking(version: Datum): Native {
  return native('value options?', (value, options = null) => converted(value, options, version, String));
}

function describing(describe: (address: IpAddress) => Datum): Native {
  return native('value options? version?', (value, options = null, version = null) => {
    const result = converted(value, options, version, describe);
    return isSeveral(value) && !truth(result) ? null : result;
  });
}

/** All but the network's own address and, in IPv4, the broadcast. A network of one or two has neither. */
function hostsOf(network: IpAddress): Datum {
  const [skippedFirst, skippedLast] = network.size <= 2n ? [0, 0] : [1, network.version === 4 ? 1 : 0];
  const length = checkItems(Number(network.size) - skippedFirst - skippedLast);
  return Array.from({ length }, (_, index) => network.member(BigInt(index + skippedFirst)));
}

function required(value: Datum): IpAddress {
  return IpAddress.parse(asText(value)) ?? fail('expected an IP address or network');
}

function inNetworks(values: Datum, networks: Datum): Datum {
  if (networks === null) return values;
  const parsed = listOf(networks).map(required);
  if (parsed.some((network) => network.number % network.size !== 0n)) fail('a network has host bits set');
  const pick = (items: Datum): Datum[] =>
    listOf(items).flatMap((item) => parsed.filter((network) => network.covers(required(item))).map(() => item));
  return isMapping(values) ? new Map(Array.from(values, ([name, items]) => [name, pick(items)])) : pick(values);
}

function bracketed(value: Datum): Datum {
  return addressOf(value, null, 6) ? `[${asText(value)}]` : value;
}

function macBytes(value: Datum): Datum {
  const text = asText(value);
  const digits = text.length === 17 ? text.replaceAll(text.charAt(2), '') : text;
  return /^[\da-f]{12}$/i.test(digits) ? Buffer.from(digits, 'hex') : refuse(value, 'a MAC address');
}

export const ADDRESS_FILTERS: Natives = {
  is_ip: recognizing(null),
  is_ipv4: recognizing(4),
  is_ipv6: recognizing(6),
  ipaddr: picking(null),
  ipv4: picking(4),
  ipv6: picking(6),
  ip_host: describing((address) => address.withPrefix()),
  network_hosts: describing(hostsOf),
  network_size: describing((network) => int(network.size)),
  filter_by_networks: native('values networks', inNetworks),
  ipwrap: native('data', (data) => (Array.isArray(data) ? data.map(bracketed) : bracketed(data))),
  gen_mac: native(
    'prefix',
    (prefix) => asText(prefix) + randomBytes(3).toString('hex').toUpperCase().replace(/../g, ':$&'),
  ),
  mac_str_to_bytes: native('mac_str', macBytes),
};
