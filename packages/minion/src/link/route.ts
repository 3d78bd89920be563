import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIP, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { MinionConfig } from '@muster/config';
import { MusterError, messageOf } from '@muster/values';

/** Where both sockets of one session go. The name is looked up once for the two, and again for each session. */
export interface Route {
  readonly address: string;
  readonly port: number;
  readonly source: string | undefined;
}

function sourceAddress({ source_address, source_interface_name }: MinionConfig, ipv6: boolean): string | undefined {
  if (!source_interface_name) return source_address?.replace(/^\[|\]$/g, '') || undefined;
  const found = networkInterfaces()[source_interface_name]?.find(({ family }) => (family === 'IPv6') === ipv6);
  if (found) return found.address;
  throw new MusterError(
    'MASTER_UNREACHABLE',
    `source_interface_name: ${source_interface_name} has no suitable address`,
  );
}

async function addressOf(host: string, preferIPv6: boolean, attempt: number): Promise<string> {
  if (isIP(host)) return host;
  try {
    const found = await lookup(host, { all: true });
    const preferred = found.filter(({ family }) => (family === 6) === preferIPv6);
    // Each failure moves on to the name's next address.
    const ordered = [...preferred, ...found.filter((entry) => !preferred.includes(entry))];
    return ordered[attempt % ordered.length]?.address ?? host;
  } catch (cause) {
    throw new MusterError('MASTER_UNRESOLVED', `The master's name ${host} was not found: ${messageOf(cause)}`, {
      cause,
    });
  }
}

export async function findRoute(
  config: MinionConfig,
  master: { host: string; port: number },
  attempt: number,
): Promise<Route> {
  const address = await addressOf(master.host, config.ipv6 === true, attempt);
  return { address, port: master.port, source: sourceAddress(config, isIPv6(address)) };
}

export function hostAndPort(address: string, port: number): string {
  return isIPv6(address) ? `[${address}]:${port}` : `${address}:${port}`;
}

export function endpointOf({ address, source }: Route, port: number, sourcePort = 0): string {
  const anyAddress = isIPv6(address) ? '::' : '0.0.0.0';
  const from = source || sourcePort ? `${hostAndPort(source ?? anyAddress, sourcePort)};` : '';
  return `tcp://${from}${hostAndPort(address, port)}`;
}

/** The address that this machine reaches the master from. Connecting a UDP socket finds it and sends nothing. */
export async function ownAddress({ address, port, source }: Route): Promise<string> {
  if (source) return source;
  const probe = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  try {
    probe.connect(port, address);
    await once(probe, 'connect');
    return probe.address().address;
  } catch {
    return '';
  } finally {
    probe.close();
  }
}
