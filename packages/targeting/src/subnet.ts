import { isIPv4, isIPv6 } from 'node:net';
import { isList } from '@muster/values';
import ipaddr from 'ipaddr.js';
import type { Excerpt, Target } from './target.ts';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Node's check comes first, since ipaddr.js would read `10.1` and `010.0.0.1` as addresses too. */
function parseAddress(text: string): Address | undefined {
  if (isIPv4(text)) return new ipaddr.IPv4(text.split('.').map(Number));
  const unzoned = text.replace(/%.*/, '');
  if (!isIPv6(unzoned)) return undefined;
  if (unzoned.includes('.')) return ipaddr.IPv6.parse(unzoned);
  // Split here, because ipaddr.js's own parser is slow enough to be felt over a large fleet.
  const [head = [], tail = []] = unzoned.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return new ipaddr.IPv6(groups.map((group) => Number.parseInt(group, 16)));
}

/** A prefix length, or for IPv4 a netmask or its inverse. */
function prefixLength(text: string, bits: number): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= bits ? Number(text) : undefined;
  if (bits !== 32 || !isIPv4(text)) return undefined;
  const mask = ipaddr.IPv4.parse(text);
  const inverse = new ipaddr.IPv4(mask.octets.map((octet) => octet ^ 0xff));
  return mask.prefixLengthFromSubnetMask() ?? inverse.prefixLengthFromSubnetMask() ?? undefined;
}

function firstAddress(address: Address, length: number): string {
  const kept = (index: number): number => Math.min(Math.max(length - index * 8, 0), 8);
  return ipaddr.fromByteArray(address.toByteArray().map((byte, index) => byte & (0xff00 >> kept(index)))).toString();
}

/** An address or a subnet, against the `ipv4` or `ipv6` grain. */
export function subnetTarget(source: Excerpt): Target {
  const [host = '', ...rest] = source.text.split('/');
  const network = parseAddress(host) ?? source.fail('expected an IPv4 or IPv6 address');
  const family = network.kind();
  const bits = family === 'ipv4' ? 32 : 128;
  const length =
    (rest.length === 0 ? bits : prefixLength(rest.join('/'), bits)) ??
    source.fail(`expected a prefix length from 0 to ${bits}${bits === 32 ? ', or a netmask' : ''}`, host.length + 1);
  const first = firstAddress(network, length);
  if (first !== network.toString()) source.fail(`this address is inside the subnet ${first}/${length}, not its start`);
  return {
    readsData: true,
    matches({ grains }) {
      if (!grains) return undefined;
      const grain = grains.get(family);
      return (isList(grain) ? grain : [grain]).some((text) => {
        const address = typeof text === 'string' ? parseAddress(text) : undefined;
        return address?.kind() === family && address.match(network, length);
      });
    },
  };
}
