import { networkInterfaces } from 'node:os';
import { observed, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';

export interface Address {
  readonly family: string;
  readonly local: string;
  readonly prefixlen: number;
  readonly broadcast?: string;
  readonly label?: string;
  readonly scope?: string;
  readonly secondary?: boolean;
}

/** In the shape of `ip -json address`. */
export interface Interface {
  readonly ifname: string;
  readonly flags: readonly string[];
  readonly address?: string;
  readonly addr_info: readonly Address[];
}

/** Node knows only the interfaces that are running, and no broadcast addresses. */
function runningInterfaces(): Interface[] {
  return Object.entries(networkInterfaces()).map(([ifname, addresses = []]) => ({
    ifname,
    flags: ['UP'],
    address: addresses[0]?.mac,
    addr_info: addresses.map(({ family, address, cidr, internal }) => ({
      family: family === 'IPv4' ? 'inet' : 'inet6',
      local: address,
      prefixlen: Number(cidr?.split('/')[1]),
      label: ifname,
      scope: internal ? 'host' : address.startsWith('fe80:') ? 'link' : 'global',
    })),
  }));
}

export function interfacesOf(runtime: Observer): Promise<Interface[]> {
  return observed(runtime, 'interfaces', async () => {
    // BusyBox's ip has no JSON.
    const result = runtime.host.hasTool('ip') ? await tryQuery(runtime, ['ip', '-json', 'address']) : undefined;
    return result?.retcode === 0 ? (JSON.parse(result.stdout) as Interface[]) : runningInterfaces();
  });
}
