// firewalld stores a port's name as its number and merges ranges that overlap, so ports are compared as sets of numbers.
import { ExecutionError, type ReadOnlyHost } from '@muster/host';
import { wordsOf } from './daemon.ts';

const PROTOCOLS = ['tcp', 'udp', 'sctp', 'dccp'];
const LAST_PORT = 65535;

type Range = readonly [first: number, last: number];

function numberOf(host: ReadOnlyHost, port: string): number | undefined {
  if (/^\d+$/.test(port)) return Number(port) <= LAST_PORT ? Number(port) : undefined;
  for (const line of host.readLines('/etc/services')) {
    const [name, number = '', ...aliases] = wordsOf(line.replace(/#.*/, ''));
    if (name === port || aliases.includes(port)) return Number.parseInt(number, 10);
  }
  return undefined;
}

/** A name may have hyphens of its own, as `ftp-data` has. */
function rangeOf(host: ReadOnlyHost, ports: string): Range {
  const single = /^\d+-\d+$/.test(ports) ? undefined : numberOf(host, ports);
  if (single !== undefined) return [single, single];
  for (const { index } of ports.matchAll(/-/g)) {
    const [from, to] = [numberOf(host, ports.slice(0, index)), numberOf(host, ports.slice(index + 1))];
    if (from !== undefined && to !== undefined) return [Math.min(from, to), Math.max(from, to)];
  }
  throw new ExecutionError(`'${ports}' is not a port or a range of ports`);
}

function parsePort(host: ReadOnlyHost, port: string): { range: Range; protocol: string } {
  const [, ports, protocol = ''] = /^(.+)\/(.+)$/.exec(port) ?? [];
  if (ports === undefined || !PROTOCOLS.includes(protocol)) {
    throw new ExecutionError(`'${port}' is not PORT/PROTOCOL, with one of ${PROTOCOLS.join(', ')}`);
  }
  return { range: rangeOf(host, ports), protocol };
}

const rangeText = ([first, last]: Range): string => (first === last ? `${first}` : `${first}-${last}`);

/** A port such as `http/tcp`, as firewalld lists it. */
export function listedPort(host: ReadOnlyHost, port: string): string {
  const { range, protocol } = parsePort(host, port);
  return `${rangeText(range)}/${protocol}`;
}

/** Whether the `others` together open every number that `port` does. */
export function isCovered(host: ReadOnlyHost, port: string, others: readonly string[]): boolean {
  const { range, protocol } = parsePort(host, port);
  const ranges = others.map((other) => parsePort(host, other)).filter((other) => other.protocol === protocol);
  let next = range[0];
  for (const [first, last] of ranges.map((other) => other.range).sort(([a], [b]) => a - b)) {
    if (first <= next) next = Math.max(next, last + 1);
  }
  return next > range[1];
}

export function forwardText(port: string, toPort: string, protocol: string, toAddress: string): string {
  return `port=${port}:proto=${protocol}:toport=${toPort}:toaddr=${toAddress}`;
}

/** Salt's `PORT:TO_PORT:PROTOCOL[:ADDRESS]`, as firewalld lists it. */
export function listedForward(host: ReadOnlyHost, mapping: string): string {
  const [, port = '', toPort = '', protocol = '', address = ''] =
    /^([^:]+):([^:]*):([^:]+)(?::(.*))?$/.exec(mapping) ?? [];
  if (!PROTOCOLS.includes(protocol) || !(toPort || address)) {
    throw new ExecutionError(`'${mapping}' is not PORT:TO_PORT:PROTOCOL or PORT:TO_PORT:PROTOCOL:ADDRESS`);
  }
  return forwardText(rangeText(rangeOf(host, port)), toPort && rangeText(rangeOf(host, toPort)), protocol, address);
}

/** A listed forward, in the shape that Salt reports. */
export function forwardRecord(listed: string): Record<string, string> {
  const [, port, protocol = '', toPort = '', address = ''] =
    /^port=(.*?):proto=(.*?):toport=(.*?):toaddr=(.*)$/.exec(listed) ?? [];
  if (port === undefined) throw new ExecutionError(`firewall-cmd listed a forward that cannot be read: ${listed}`);
  return { 'Source port': port, 'Destination port': toPort, Protocol: protocol, 'Destination address': address };
}
