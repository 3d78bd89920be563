import { decodeText, runQuery, runTool } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

/** As nft names it. */
export const family: Schema<string> = t.text
  .refined('ipv4, ipv6, inet, arp, bridge or netdev', (text) =>
    /^(ip6?|inet|arp|bridge|netdev)$/.exec(text.replace(/^ipv?4$/, 'ip').replace('ipv6', 'ip6'))?.at(0),
  )
  .defaultIfEmpty('ip');

/** nft joins its arguments and parses them as a program, so a name must be one word of that language. */
export const identifier: Schema<string> = t.text.refined(
  'a name of letters, digits and _ . / -',
  (text) => /^[a-z_.][\w./-]*$/i.exec(text)?.[0],
);

export interface Place {
  readonly family: string;
  readonly table: string;
}

export interface Rule {
  readonly text: string;
  /** A saved file has none. */
  readonly handle: number | undefined;
}

export interface Chain {
  /** Such as `type filter hook input priority 0`. Only a base chain has this and a policy. */
  readonly base: string | undefined;
  readonly policy: string | undefined;
  readonly rules: readonly Rule[];
}

export interface Table {
  readonly chains: ReadonlyMap<string, Chain>;
  /** The declarations of its sets, maps, counters and the like. */
  readonly objects: readonly string[];
}

function chainOf(body: string): Chain {
  const entries = body.split(/^\t\t(?=[^\s}])/m).slice(1);
  const [, base, policy] = /^\t\t(type \w+ hook [^;]*); policy (\w+);/m.exec(body) ?? [];
  const rules = entries
    .filter((entry) => !/^(type \w+ hook |comment ")/.test(entry))
    .map((entry) => {
      const handle = / # handle (\d+)\s*$/.exec(entry)?.[1];
      return { text: entry.replace(/ # handle \d+$/gm, '').trim(), handle: handle ? Number(handle) : undefined };
    });
  return { base, policy, rules };
}

/** Finds a table in what `nft list` printed, where the indentation shows what belongs to what. */
export function tableIn(listing: string, { family, table }: Place): Table | undefined {
  const text = listing.split(/^(?=table )/m).find((each) => each.startsWith(`table ${family} ${table} {`));
  if (text === undefined) return undefined;
  const chains = new Map<string, Chain>();
  const objects: string[] = [];
  for (const [block, heading = '', body = ''] of text.matchAll(/^\t(\w[^\n"]*?) \{[^\n]*\n(.*?)^\t\}$/gms)) {
    if (heading.startsWith('chain ')) chains.set(heading.slice('chain '.length), chainOf(body));
    else objects.push(block);
  }
  return { chains, objects };
}

export function askNft(runtime: Observer, ...words: string[]): Promise<string> {
  return runQuery(runtime, ['nft', ...words], { decode: decodeText });
}

export async function readTable(runtime: Observer, place: Place): Promise<Table | undefined> {
  const options = ['--stateless', '--terse', '--handle', '--numeric-priority'];
  return tableIn(await askNft(runtime, ...options, 'list', 'ruleset', place.family), place);
}

/** The commands are one transaction, so all take effect or none. */
export async function runNft(runtime: MinionRuntime, commands: readonly string[]): Promise<void> {
  await runTool(runtime, ['nft', '--', commands.join('; ')]);
}
