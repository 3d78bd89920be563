import { ExecutionError } from '@muster/host';
import { type Dict, isTruthy, str } from '@muster/values';

/** iptables needs the first two, and Salt's nftables writes none of them into a rule. */
const IGNORED = ['match', 'state', 'comment'];
const SPELLINGS: Readonly<Record<string, string>> = {
  source: 'saddr',
  destination: 'daddr',
  target: 'jump',
  j: 'jump',
  protocol: 'proto',
  'to-port': 'redirect-to',
};
/** In Salt's order, so that the rules which it has made are recognised. */
const SELECTORS = {
  connstate: 'ct state',
  'icmp-type': 'icmp type',
  'icmpv6-type': 'icmpv6 type',
  pkttype: 'meta pkttype',
};
const PORTS = ['dport', 'sport', 'dports', 'sports'];
const KNOWN = [
  ...'if of proto counter saddr daddr jump redirect-to to-ports to-source to-destination reject-with'.split(' '),
  ...Object.keys(SELECTORS),
  ...PORTS,
];

/** Refuses what would end the rule, and so start another command or hide the rest. */
export function checkedRule(given: string): string {
  // Salt splits a rule as a shell would, so the quotes in its trees are escaped.
  const text = given.replaceAll('\\"', '"').trim();
  if (/[\r\n\0]/.test(text) || /[;#"]/.test(text.replace(/"[^"]*"/g, '')))
    throw new ExecutionError(
      `${JSON.stringify(given)} is not one rule: it has a line break, or ; # or " outside quotes`,
    );
  return text;
}

/** A condition that is dropped would widen the rule, so an unknown or empty one is an error. */
function settingsOf(given: Dict): Map<string, string> {
  const settings = new Map<string, string>();
  for (const [key, value] of given) {
    const name = SPELLINGS[str(key)] ?? str(key);
    if (IGNORED.includes(name) || name.startsWith('__')) continue;
    if (!KNOWN.includes(name))
      throw new ExecutionError(`a rule has no argument ${name}. nft's own words can go in jump.`);
    if (settings.has(name)) throw new ExecutionError(`${str(key)} and another argument both give the rule's ${name}`);
    const text = [value ?? []].flat().map(str).join(', ').trim();
    if (name !== 'counter' && text === '') throw new ExecutionError(`${str(key)} is empty`);
    if (name !== 'counter' || text === '' || isTruthy(value)) settings.set(name, text);
  }
  return settings;
}

/** The rule that the arguments of a state describe. */
export function ruleText(given: Dict, family: string): string {
  const settings = settingsOf(given);
  const part = (name: string, write: (value: string) => string): string[] => {
    const value = settings.get(name);
    return value === undefined ? [] : [write(value)];
  };
  const several = (value: string): string => (value.includes(',') && !value.includes('{') ? `{ ${value} }` : value);
  const proto = settings.get('proto')?.toLowerCase();
  const hasPorts = PORTS.some((name) => settings.has(name));
  if (hasPorts && !proto) throw new ExecutionError('a port needs proto, such as tcp');
  const isProtoImplied = hasPorts || settings.has('icmp-type') || settings.has('icmpv6-type') || proto === 'all';
  const address = (name: string): string[] =>
    part(name, (value) => {
      const version = family.startsWith('ip') ? family : value.includes(':') ? 'ip6' : 'ip';
      return `${family === 'arp' ? `arp ${name} ip` : `${version} ${name}`} ${several(value)}`;
    });
  const ports = (name: string): string[] =>
    part(name, (value) => {
      const items = value.replaceAll(':', '-').split(/\s*,\s*/);
      const listed = name.endsWith('s') ? items.sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10)) : items;
      return `${proto} ${name.slice(0, 5)} { ${listed.join(', ')} }`;
    });
  const words = [
    ...part('if', (value) => `meta iifname ${several(value)}`),
    ...part('of', (value) => `meta oifname ${several(value)}`),
    ...Object.entries(SELECTORS).flatMap(([name, start]) =>
      part(name, (value) => `${start} { ${value.toLowerCase()} }`),
    ),
    ...(proto && !isProtoImplied ? [`meta l4proto ${several(proto)}`] : []),
    ...part('counter', () => 'counter'),
    ...['saddr', 'daddr'].flatMap(address),
    ...PORTS.flatMap(ports),
    ...part('jump', (value) =>
      value.replace(/^(accept|drop|reject|return|log|masquerade|[sd]nat|redirect)$/i, (word) => word.toLowerCase()),
    ),
    ...part('redirect-to', (value) => `redirect to ${value}`),
    ...part('to-ports', (value) => `to :${value}`),
    ...['to-source', 'to-destination'].flatMap((name) => part(name, String)),
    ...part('reject-with', (value) => `reject with ${value}`),
  ];
  // `jump: reject` goes with reject-with, which names the statement again.
  return checkedRule(
    words.filter((word, place) => !/^re(ject|direct)$/.test(word) || !words[place + 1]?.startsWith(word)).join(' '),
  );
}
