import { isIP } from 'node:net';
import { ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, textList } from '@muster/runtime';
import { globMatch, type Plain, t } from '@muster/values';
import ipaddr from 'ipaddr.js';
import { ipAddress } from '../hosts/index.ts';
import { type Address, type Interface, interfacesOf } from './interfaces.ts';

type Subnet = [ipaddr.IPv4 | ipaddr.IPv6, number];

function subnetOf(text: string): Subnet {
  const [address = '', mask] = text.split('/');
  const most = isIP(address) === 6 ? 128 : 32;
  const length =
    mask === undefined
      ? most
      : isIP(mask)
        ? ipaddr.parse(mask).prefixLengthFromSubnetMask()
        : /^\d+$/.test(mask)
          ? Number(mask)
          : null;
  if (!isIP(address) || length === null || length > most) throw new ExecutionError(`${text} is not a subnet`);
  return [ipaddr.parse(address), length];
}

function boundsOf([address, length]: Subnet): { network: string; netmask: string; broadcast: string } {
  const family = address.kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6;
  const cidr = `${address}/${length}`;
  return {
    network: String(family.networkAddressFromCIDR(cidr)),
    netmask: String(family.subnetMaskFromPrefixLength(length)),
    broadcast: String(family.broadcastAddressFromCIDR(cidr)),
  };
}

function networkOf(text: string): string {
  const subnet = subnetOf(text);
  return `${boundsOf(subnet).network}/${subnet[1]}`;
}

function isWithin(address: string, cidr: string): boolean {
  const [parsed, subnet] = [ipaddr.parse(address), subnetOf(cidr)];
  return parsed.kind() === subnet[0].kind() && parsed.match(subnet);
}

const isLoopback = (address: string): boolean => ipaddr.parse(address).range() === 'loopback';
const isPrivate = (address: string): boolean =>
  !['unicast', 'multicast', 'carrierGradeNat'].includes(ipaddr.parse(address).range());

function described({ family, local, prefixlen, broadcast, label, scope }: Address): Record<string, Plain | undefined> {
  if (family === 'inet6') return { address: local, prefixlen: String(prefixlen), scope };
  return {
    address: local,
    netmask: boundsOf(subnetOf(`${local}/${prefixlen}`)).netmask,
    broadcast: broadcast ?? null,
    label,
  };
}

function describedInterface({ flags, address, addr_info }: Interface): Record<string, Plain | undefined> {
  const some = (list: Plain[]): Plain[] | undefined => (list.length > 0 ? list : undefined);
  const of = (family: string): Plain[] | undefined =>
    some(addr_info.filter((each) => each.family === family && !each.secondary).map(described));
  const secondary = some(
    addr_info.filter((each) => each.secondary).map((each) => ({ type: each.family, ...described(each) })),
  );
  return { up: flags.includes('UP'), hwaddr: address, inet: of('inet'), inet6: of('inet6'), secondary };
}

async function interfaceNamed(context: FunctionContext, name: string): Promise<Interface> {
  const all = await interfacesOf(context);
  const found = all.find(({ ifname }) => ifname === name);
  if (!found)
    throw new ExecutionError(`there is no interface ${name}, only ${all.map(({ ifname }) => ifname).join(', ')}`);
  return found;
}

async function addressesOf(
  context: FunctionContext,
  family: string,
  patterns: readonly string[] | undefined,
  withLoopback: boolean,
): Promise<Address[]> {
  const chosen = (await interfacesOf(context)).filter(
    ({ ifname }) => patterns?.some((pattern) => globMatch(pattern, ifname)) ?? true,
  );
  const key = ({ local }: Address): Buffer => Buffer.from(ipaddr.parse(local).toByteArray());
  return chosen
    .flatMap(({ addr_info }) => addr_info)
    .filter((each) => each.family === family && (withLoopback || patterns?.includes('lo') || !isLoopback(each.local)))
    .sort((a, b) => key(a).compare(key(b)));
}

export function addressFunctions(): ExecutionFunction[] {
  const iface = { example: 'eth0', params: { iface: t.text } };
  const address = { example: '192.0.2.7', params: { ip_addr: ipAddress } };
  const perFamily = ([suffix, family]: [string, string]): ExecutionFunction[] => {
    const list = defineFunction({
      name: `network.ip_addrs${suffix}`,
      summary: `List the machine's IPv${suffix || 4} addresses.`,
      params: {
        interface: textList.optional(),
        include_loopback: flag.default(false),
        cidr: t.text.optional(),
        type: t.oneOf(['public', 'private']).optional(),
      },
      async run(bound, context) {
        const all = new Set(
          (await addressesOf(context, family, bound.interface, bound.include_loopback)).map(({ local }) => local),
        );
        return [...all].filter(
          (each) =>
            (!bound.cidr || isWithin(each, bound.cidr)) &&
            (!bound.type || isPrivate(each) === (bound.type === 'private')),
        );
      },
    });
    const subnets = defineFunction({
      name: `network.subnets${suffix}`,
      summary: `List the IPv${suffix || 4} subnets that the machine is in.`,
      params: { interfaces: textList.optional() },
      run: async ({ interfaces }, context) => [
        ...new Set(
          (await addressesOf(context, family, interfaces, false)).map(({ local, prefixlen }) =>
            networkOf(`${local}/${prefixlen}`),
          ),
        ),
      ],
    });
    return [list, { ...list, name: `network.ipaddrs${suffix}` }, subnets];
  };
  const hardware = defineFunction({
    name: 'network.hw_addr',
    summary: "Give an interface's hardware address.",
    ...iface,
    run: async (bound, context) => (await interfaceNamed(context, bound.iface)).address ?? '',
  });
  return [
    ...perFamily(['', 'inet']),
    ...perFamily(['6', 'inet6']),
    hardware,
    { ...hardware, name: 'network.hwaddr' },
    defineFunction({
      name: 'network.interfaces',
      summary: 'Describe the network interfaces.',
      run: async (_, context) =>
        Object.fromEntries((await interfacesOf(context)).map((each) => [each.ifname, describedInterface(each)])),
    }),
    defineFunction({
      name: 'network.interface',
      summary: "Describe an interface's IPv4 addresses.",
      ...iface,
      run: async (bound, context) => describedInterface(await interfaceNamed(context, bound.iface)).inet ?? '',
    }),
    defineFunction({
      name: 'network.interface_ip',
      summary: "Give an interface's first IPv4 address.",
      ...iface,
      run: async (bound, context) =>
        (await interfaceNamed(context, bound.iface)).addr_info.find(({ family }) => family === 'inet')?.local ?? '',
    }),
    defineFunction({
      name: 'network.in_subnet',
      summary: 'Tell whether the machine has an address in a subnet.',
      example: '10.0.0.0/8',
      params: { cidr: t.text },
      run: async ({ cidr }, context) =>
        (await interfacesOf(context))
          .flatMap(({ addr_info }) => addr_info)
          .some(({ local }) => !isLoopback(local) && isWithin(local, cidr)),
    }),
    defineFunction({
      name: 'network.ip_in_subnet',
      summary: 'Tell whether an address is in a subnet.',
      example: '10.1.2.3 10.0.0.0/8',
      params: { ip_addr: ipAddress, cidr: t.text },
      run: ({ ip_addr, cidr }) => isWithin(ip_addr, cidr),
    }),
    defineFunction({
      name: 'network.calc_net',
      summary: 'Give the subnet of an address.',
      example: '10.1.2.3 255.255.0.0',
      params: { ip_addr: t.text, netmask: t.text.optional() },
      run: ({ ip_addr, netmask }) => networkOf(netmask ? `${ip_addr}/${netmask}` : ip_addr),
    }),
    defineFunction({
      name: 'network.convert_cidr',
      summary: 'Give the network, netmask and broadcast address of a subnet.',
      example: '10.0.0.0/8',
      params: { cidr: t.text },
      run: ({ cidr }) => boundsOf(subnetOf(cidr)),
    }),
    defineFunction({
      name: 'network.is_private',
      summary: 'Tell whether an address is private.',
      ...address,
      run: ({ ip_addr }) => isPrivate(ip_addr),
    }),
    defineFunction({
      name: 'network.is_loopback',
      summary: 'Tell whether an address is a loopback address.',
      ...address,
      run: ({ ip_addr }) => isLoopback(ip_addr),
    }),
  ];
}
