// firewalld takes a rule's parts in any order and with any quotes, and lists them in one form of its own.
import { splitWords } from '@muster/host';

/** The order of the parts. What a rule matches, such as `service` or `port`, stands in the place of `*`. */
const PARTS = 'rule source destination * log nflog audit accept reject drop mark'.split(' ');
const ATTRIBUTES =
  'priority family invert address mac ipset name port protocol to-port to-addr group prefix level queue-size type set value burst'.split(
    ' ',
  );

interface Part {
  readonly name: string;
  readonly attributes: Map<string, string>;
  limit?: Part;
}

function partsOf(rule: string): Part[] {
  const parts: Part[] = [];
  for (const word of splitWords(rule)) {
    const last = parts.at(-1);
    const [, key, value = ''] = /^(.*?)=(.*)$/s.exec(/^(not|NOT)$/.test(word) ? 'invert=true' : word) ?? [];
    const owner = key === 'family' || key === 'priority' ? parts[0] : (last?.limit ?? last);
    if (key !== undefined && owner) owner.attributes.set(key, value);
    else if (word === 'limit' && last) last.limit = { name: word, attributes: new Map() };
    else parts.push({ name: word, attributes: new Map() });
  }
  return parts;
}

function attributeText(part: string, key: string, value: string): string {
  if (key === 'invert') return 'NOT';
  if (key === 'set') return `set=${value}`;
  if (key === 'priority' && /^[-+]?\d+$/.test(value)) return Number(value) ? `priority="${Number(value)}"` : '';
  if (key === 'mac') return `mac="${value.toUpperCase()}"`;
  return `${key}="${part === 'limit' ? value.replace(/\/(?=second$|minute$|hour$|day$)(.).*/, '/$1') : value}"`;
}

function partText({ name, attributes, limit }: Part): string {
  const sorted = [...attributes].sort(([a], [b]) => ATTRIBUTES.indexOf(a) - ATTRIBUTES.indexOf(b));
  const words = [name, ...sorted.map(([key, value]) => attributeText(name, key, value)), limit && partText(limit)];
  return words.filter(Boolean).join(' ');
}

/** The rule as firewalld would list it. Whether it is valid is for firewalld to say. */
export function listedRule(rule: string): string {
  const rank = ({ name }: Part): number => PARTS.indexOf(PARTS.includes(name) ? name : '*');
  return partsOf(rule)
    .sort((a, b) => rank(a) - rank(b))
    .map(partText)
    .join(' ');
}

export type Reference = readonly [kind: 'service' | 'icmptype' | 'ipset', name: string];

/** What the rule needs to be defined elsewhere. */
export function referencesOf(rule: string): Reference[] {
  return partsOf(rule).flatMap(({ name: part, attributes }): Reference[] => {
    const [name, ipset] = [attributes.get('name'), attributes.get('ipset')];
    if (ipset !== undefined) return [['ipset', ipset]];
    if (name === undefined) return [];
    return part === 'service' ? [['service', name]] : part.startsWith('icmp-') ? [['icmptype', name]] : [];
  });
}
