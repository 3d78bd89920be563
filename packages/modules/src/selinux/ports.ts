import { ExecutionError, oneWord } from '@muster/host';
import { blankable, type Observer } from '@muster/runtime';
import { str, t } from '@muster/values';
import { givenOptions, listed } from './semanage.ts';

export interface Port {
  readonly protocol: string;
  /** A number or a range. */
  readonly port: string;
}

export interface PortRule {
  readonly type: string;
  /** Known only for a local rule. */
  readonly range: string | undefined;
  /** Made on this machine, and so it can be deleted. */
  readonly isLocal: boolean;
  /** All the ports of that type and protocol. */
  readonly ports: readonly string[];
}

export const portParams = {
  protocol: blankable(t.text).about('With `port`, in place of a name such as tcp/8080.'),
  port: blankable(t.text),
};

export const portType = oneWord.about('Such as http_port_t.');

export function portOf(given: { name: string; protocol: string | undefined; port: string | undefined }): Port {
  const form = /^(tcp|udp|sctp|dccp)\/(\d+)(?:-(\d+))?$/;
  const [, protocol, low, high = low] = form.exec(given.name) ?? form.exec(`${given.protocol}/${given.port}`) ?? [];
  const [first, last] = [Number(low), Number(high)];
  if (protocol === undefined || first > last || last > 65_535)
    throw new ExecutionError('a port is named like tcp/8080 or udp/20-21, or given as protocol and port');
  return { protocol, port: first === last ? str(first) : `${first}-${last}` };
}

/** The rule in force for exactly this port or range. semanage also lists one of the policy that a local rule overrides. */
export async function portRule(runtime: Observer, { protocol, port }: Port): Promise<PortRule | undefined> {
  const holders = (await listed(runtime, ['port', '--list', '--noheading'], /^(\S+) +(\w+) +(\d.*)$/gm))
    .filter((row) => row[1] === protocol)
    .map(([type = '', , ports = '']) => ({ type, ports: ports.split(', ') }))
    .filter(({ ports }) => ports.includes(port));
  if (holders.length === 0) return undefined;
  const locals = await listed(runtime, ['port', '--extract'], /^port -a -t (\S+)(?: -r '(.*)')? -p (\w+) (\S+)$/gm);
  const [localType, range] = locals.find((row) => row[2] === protocol && row[3] === port) ?? [];
  const holder = holders.find(({ type }) => localType === undefined || type === localType);
  return holder && { ...holder, range, isLocal: localType !== undefined };
}

export function shownPortRule({ protocol }: Port, rule: PortRule | undefined): Record<string, string> | null {
  return rule ? { sel_type: rule.type, protocol, port: rule.ports.join(', ') } : null;
}

export function editingPort(
  action: 'add' | 'modify' | 'delete',
  { protocol, port }: Port,
  type?: string,
  range?: string,
): string[] {
  return ['semanage', 'port', `--${action}`, ...givenOptions({ proto: protocol, type, range }), port];
}
