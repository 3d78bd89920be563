// The lists of a zone or a service, and what it takes to bring one to what a state asks.
import type { ReadOnlyHost } from '@muster/host';
import type { Observer } from '@muster/runtime';
import type { Plain } from '@muster/values';
import { ask, wordsOf } from './daemon.ts';
import { itemsOf, type Settings } from './listings.ts';
import { forwardRecord, isCovered, listedForward, listedPort } from './ports.ts';
import { listedRule, type Reference, referencesOf } from './rich-rules.ts';

export interface List {
  /** Its key in `changes`. */
  readonly key: string;
  /** Its name in a listing. */
  readonly setting: string;
  /** Completes `--add-`, `--remove-` and `--query-`. */
  readonly option: string;
  /** An item of a state, as firewalld lists it. */
  readonly listed?: (host: ReadOnlyHost, item: string) => string;
  readonly isAmong?: (host: ReadOnlyHost, item: string, others: readonly string[]) => boolean;
  readonly shown?: (item: string) => Plain;
  readonly references?: (item: string) => Reference[];
  /** Whether only firewalld can tell that an item is well formed. */
  readonly needsParsing?: boolean;
  /** Whether an item can be in only one zone. */
  readonly isExclusive?: boolean;
}

const isAmongBy =
  (keyOf: (item: string) => string): List['isAmong'] =>
  (_, item, others) =>
    others.map(keyOf).includes(keyOf(item));

export const LISTS: Readonly<
  Record<'block_icmp' | 'ports' | 'port_fwd' | 'services' | 'interfaces' | 'sources' | 'rich_rules', List>
> = {
  block_icmp: {
    key: 'icmp_types',
    setting: 'icmp-blocks',
    option: 'icmp-block',
    references: (name) => [['icmptype', name]],
  },
  ports: { key: 'ports', setting: 'ports', option: 'port', listed: listedPort, isAmong: isCovered },
  port_fwd: {
    key: 'port_fwd',
    setting: 'forward-ports',
    option: 'forward-port',
    listed: listedForward,
    shown: forwardRecord,
    needsParsing: true,
  },
  services: { key: 'services', setting: 'services', option: 'service', references: (name) => [['service', name]] },
  interfaces: { key: 'interfaces', setting: 'interfaces', option: 'interface', isExclusive: true },
  sources: {
    key: 'sources',
    setting: 'sources',
    option: 'source',
    isAmong: isAmongBy((source) => (source.startsWith('ipset:') ? source : source.toLowerCase())),
    references: (source) => (source.startsWith('ipset:') ? [['ipset', source.slice('ipset:'.length)]] : []),
    isExclusive: true,
  },
  rich_rules: {
    key: 'rich_rules',
    setting: 'rich rules',
    option: 'rich-rule',
    listed: (_, rule) => listedRule(rule),
    isAmong: isAmongBy(listedRule),
    references: referencesOf,
    needsParsing: true,
  },
};

export const PROTOCOLS: List = { key: 'protocols', setting: 'protocols', option: 'protocol' };

export function has(host: ReadOnlyHost, list: List, item: string, others: readonly string[]): boolean {
  return list.isAmong ? list.isAmong(host, item, others) : others.includes(item);
}

export interface Difference {
  readonly list: List;
  readonly added: readonly string[];
  /** The options of each command. Removals come first, since a range that goes may hold a port that comes. */
  readonly commands: string[][];
  readonly changes: Record<string, Plain>;
}

export function differenceOf(
  host: ReadOnlyHost,
  list: List,
  settings: Settings | undefined,
  given: readonly string[],
  prunes: boolean,
): Difference {
  const { key, option, listed = (_, item) => item, shown = (item) => item } = list;
  const old = itemsOf(settings, list.setting);
  const wanted = [...new Set(given.map((item) => listed(host, item)))];
  const removed = prunes ? old.filter((item) => !has(host, list, item, wanted)) : [];
  const kept = old.filter((item) => !removed.includes(item));
  const added = wanted.filter((item) => !has(host, list, item, kept));
  const commands = [
    removed.map((item) => `--remove-${option}=${item}`),
    added.map((item) => `--add-${option}=${item}`),
  ].filter((options) => options.length > 0);
  const change = { old: old.map(shown), new: (prunes ? wanted : [...old, ...added]).map(shown) };
  return { list, added, commands, changes: commands.length > 0 ? { [key]: change } : {} };
}

const KINDS = { service: 'service', icmptype: 'ICMP type', ipset: 'IP set' };

/** firewalld stores a rich rule or a source that names something unknown, and then fails as a whole at its next reload. */
export async function unknownReference(
  runtime: Observer,
  list: List,
  items: readonly string[],
): Promise<string | undefined> {
  for (const [kind, name] of items.flatMap((item) => list.references?.(item) ?? [])) {
    const known = wordsOf(await ask(runtime, '--permanent', `--get-${kind}s`));
    if (!known.includes(name)) return `firewalld has no ${KINDS[kind]} '${name}'`;
  }
  return undefined;
}
