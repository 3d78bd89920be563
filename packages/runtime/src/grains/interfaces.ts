import { endianness } from 'node:os';
import type { Grains, Machine } from './machine.ts';

const isIPv6 = (address: string): boolean => address.includes(':');
const isIPv4 = (address: string): boolean => !isIPv6(address);

/** An address as hexadecimal digits, which sort as the addresses do. */
function digitsOf(address: string): string {
  if (isIPv4(address)) return Buffer.from(address.split('.').map(Number)).toString('hex');
  const [head = '', tail = ''] = address
    .split('::')
    .map((half) => half.replace(/[^:]+/g, (group) => group.padStart(4, '0')).replaceAll(':', ''));
  return head.padEnd(32 - tail.length, '0') + tail;
}

function ipv6From(digits: string): string {
  // A URL writes an address in its shortest form.
  return new URL(`http://[${digits.replace(/(.{4})(?=.)/g, '$1:')}]`).hostname.slice(1, -1);
}

/** The routing table prints addresses as numbers in the machine's byte order. */
function routeBytes(digits = ''): Buffer {
  const bytes = Buffer.from(digits.padStart(8, '0'), 'hex');
  return endianness() === 'LE' ? bytes.reverse() : bytes;
}

/** The addresses of an interface with no carrier, such as an idle bridge. Node leaves those out. */
function dormantAddresses(machine: Machine, names: readonly string[], routes: readonly string[][]): [string, string][] {
  const dormant = new Set(names.filter((name) => !machine.facts.runningInterfaces[name]));
  if (dormant.size === 0) return [];
  const subnets = routes.filter(([name = '', , gateway]) => dormant.has(name) && Number(`0x${gateway}`) === 0);
  const local = subnets.length > 0 ? machine.read('/proc/net/fib_trie').match(/[\d.]+(?=\s+\/32 host LOCAL)/g) : null;
  const claimed = new Set(
    Object.values(machine.facts.runningInterfaces).flatMap((list) => list?.map((entry) => entry.address)),
  );
  const found: [string, string][] = [];
  for (const address of new Set(local?.filter((candidate) => !claimed.has(candidate)))) {
    const number = Number.parseInt(digitsOf(address), 16);
    const [name] =
      subnets.find((route) => (number & routeBytes(route[7]).readInt32BE()) === routeBytes(route[1]).readInt32BE()) ??
      [];
    if (name) found.push([name, address]);
  }
  for (const [digits = '', , , , , name = ''] of machine.table('/proc/net/if_inet6')) {
    if (dormant.has(name)) found.push([name, ipv6From(digits)]);
  }
  return found;
}

function gatewayGrains(machine: Machine, routes: readonly string[][]): Grains {
  const isZero = (digits = ''): boolean => /^0+$/.test(digits);
  const [, , via4] = routes.find((route) => isZero(route[1]) && isZero(route[7])) ?? [];
  const [, , , , via6] =
    machine.table('/proc/net/ipv6_route').find((route) => isZero(route[1]) && route[9] !== 'lo') ?? [];
  // A default route with no next hop, as on a tunnel, is reported as True.
  return {
    ip_gw: via4 !== undefined || via6 !== undefined,
    ip4_gw: via4 !== undefined && (isZero(via4) || routeBytes(via4).join('.')),
    ip6_gw: via6 !== undefined && (isZero(via6) || ipv6From(via6)),
  };
}

export interface InterfaceGrains extends Grains {
  readonly ipv4: string[];
  readonly ipv6: string[];
}

export function interfaceGrains(machine: Machine): InterfaceGrains {
  const names = machine.read('/proc/net/dev').match(/[^\s:|]+(?=:)/g) ?? [];
  const routes = machine.table('/proc/net/route').slice(1);
  const addresses = new Map<string, string[]>(names.map((name) => [name, []]));
  const add = (name: string, address: string): unknown =>
    addresses.get(name)?.push(address) ?? addresses.set(name, [address]);
  for (const [label, entries = []] of Object.entries(machine.facts.runningInterfaces)) {
    // `eth0:1` labels a further address of eth0.
    for (const { address } of entries) add(label.replace(/:.*/, ''), address);
  }
  for (const [name, address] of dormantAddresses(machine, names, routes)) add(name, address);

  const byInterface = (pick: (list: string[], name: string) => string[] | string): Map<string, string[] | string> =>
    new Map([...addresses].map(([name, list]) => [name, pick(list, name)]));
  const all = [...new Set([...addresses.values()].flat())].sort((a, b) => (digitsOf(a) < digitsOf(b) ? -1 : 1));
  return {
    ipv4: all.filter(isIPv4),
    ipv6: all.filter(isIPv6),
    ip4_interfaces: byInterface((list) => list.filter(isIPv4)),
    ip6_interfaces: byInterface((list) => list.filter(isIPv6)),
    ip_interfaces: byInterface((list) => [...list.filter(isIPv4), ...list.filter(isIPv6)]),
    hwaddr_interfaces: byInterface((_, name) => machine.read(`/sys/class/net/${name}/address`)),
    ...gatewayGrains(machine, routes),
  };
}
