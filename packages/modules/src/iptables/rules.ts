import {
  bareLinesOf,
  complaintOf,
  decodeText,
  ExecutionError,
  runQuery,
  runTool,
  splitWords,
  tryQuery,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type Dict, isList, type Schema, str, t, type Value } from '@muster/values';

export type Family = 'ipv4' | 'ipv6';
export const family: Schema<Family> = t.oneOf(['ipv4', 'ipv6']).defaultIfEmpty('ipv4');

export interface Table {
  readonly table: string;
  readonly family: Family;
}

/** Salt's names for options, where they are not iptables' own. */
const SPELLINGS: Readonly<Record<string, string>> = {
  if: 'i',
  of: 'o',
  proto: 'p',
  protocol: 'p',
  target: 'j',
  jump: 'j',
  connstate: 'state',
  name_: 'name',
  set: 'match-set',
};
/** The extension that an option belongs to, where Salt loads it unasked. */
const IMPLIED: Readonly<Record<string, string>> = {
  state: 'state',
  dports: 'multiport',
  sports: 'multiport',
  comment: 'comment',
};
/** Status 1 and 2 are answers: the rule, or a chain that it names, does not exist. */
const LAST_ANSWER = 2;
/** How iptables says that the rule is missing, or a chain or set that it names. */
const ABSENCE = /does a matching rule exist|No chain\/target\/match|does(n't| not) exist|Couldn't (load|find) target/;

function optionWords(name: string, value: Value): string[] {
  const option = name.length === 1 ? `-${name}` : `--${name}`;
  if (value === null || value === '') return [option];
  if (name === 'comment' || name.endsWith('-prefix')) return [option, str(value).replace(/^"(.*)"$/s, '$1')];
  const items = (isList(value) ? value : [value]).map(str);
  const plain = items.map((item) => item.replace(/^(!|not\b)\s*/, ''));
  return [
    ...(plain.some((item, position) => item !== items[position]) ? ['!'] : []),
    option,
    ...splitWords(plain.join(',')),
  ];
}

/** The words of a rule. An extension or target must be named before its options are. */
export function ruleWords(given: Dict): string[] {
  const matches = [given.get('match') ?? []]
    .flat()
    .flatMap((names) => str(names).split(','))
    .map((name) => name.trim());
  const options = [...given]
    .filter(([key]) => key !== 'match')
    .map(([key, value]): [string, Value] => {
      const isPolicyProto = key === 'proto' && matches.includes('policy');
      return [isPolicyProto ? 'proto' : (SPELLINGS[str(key)] ?? str(key)), value];
    });
  const wordsOf = (isWanted: (name: string) => boolean): string[] =>
    options.filter(([name]) => isWanted(name)).flatMap(([name, value]) => optionWords(name, value));
  const extensions = new Set([...matches, ...options.flatMap(([name]) => IMPLIED[name] ?? [])]);
  const sets = [given.get('match-set') ?? []].flat().flatMap((set) => ['-m', 'set', ...optionWords('match-set', set)]);
  const isPort = (name: string): boolean => name === 'dport' || name === 'sport';
  const isEarly = (name: string): boolean => ['p', 'j'].includes(name) || (name === 'match-set' && sets.length > 0);
  // With multiport loaded, iptables would take --dport as short for its --dports.
  const portsComeFirst = !matches.includes('multiport') && extensions.has('multiport');
  return [
    ...wordsOf((name) => name === 'p'),
    ...wordsOf((name) => portsComeFirst && isPort(name)),
    ...[...extensions].flatMap((name) => ['-m', name]),
    ...wordsOf((name) => name === 'j'),
    ...wordsOf((name) => !isEarly(name) && !(portsComeFirst && isPort(name))),
    ...sets,
  ];
}

export function programOf(which: Family): string {
  return which === 'ipv6' ? 'ip6tables' : 'iptables';
}

function commandOf(place: Table, words: readonly string[]): string[] {
  return [programOf(place.family), '--wait', '-t', place.table, ...words];
}

export function iptables(runtime: MinionRuntime, place: Table, words: readonly string[]): Promise<string> {
  return runTool(runtime, commandOf(place, words));
}

/** The output of a question, or nothing if the answer is no. */
export async function askIptables(
  runtime: Observer,
  place: Table,
  words: readonly string[],
): Promise<string | undefined> {
  const result = await tryQuery(runtime, commandOf(place, words));
  if (result.retcode > LAST_ANSWER || result.retcode < 0)
    throw new ExecutionError(`iptables failed: ${complaintOf(result)}`);
  return result.retcode === 0 ? result.stdout : undefined;
}

/** Unlike `askIptables`, this does not take a rule that iptables cannot read for one that is absent. */
export async function hasRule(
  runtime: Observer,
  place: Table,
  chain: string,
  rule: readonly string[],
): Promise<boolean> {
  const result = await tryQuery(runtime, commandOf(place, ['-C', chain, ...rule]));
  if (result.retcode === 0) return true;
  if (result.retcode <= LAST_ANSWER && ABSENCE.test(result.stderr)) return false;
  throw new ExecutionError(`iptables failed: ${complaintOf(result)}`);
}

/** iptables deletes only the first of several equal rules. */
export async function deleteRule(
  runtime: MinionRuntime,
  place: Table,
  chain: string,
  rule: readonly string[],
): Promise<void> {
  do await iptables(runtime, place, ['-D', chain, ...rule]);
  while (await hasRule(runtime, place, chain, rule));
}

export async function policyOf(runtime: Observer, place: Table, chain: string): Promise<string | undefined> {
  return /^-P \S+ (\S+)/m.exec(await runQuery(runtime, commandOf(place, ['-S', chain])))?.[1];
}

/** Where the distribution's own service looks at boot. */
export function rulesFile({ grains }: Observer, which: Family): string {
  const osFamily = grains.get('os_family');
  if (osFamily === 'Debian') return `/etc/iptables/rules.v${which.at(-1)}`;
  if (osFamily === 'Arch') return `/etc/iptables/${programOf(which)}.rules`;
  if (osFamily === 'Alpine') return `/etc/iptables/rules${which === 'ipv6' ? '6' : ''}-save`;
  return `/etc/sysconfig/${programOf(which)}`;
}

async function dump(runtime: Observer, which: Family): Promise<string[]> {
  const filters = [
    runtime.config.opts.get('iptables.save_filters') ?? runtime.pillar.get('iptables.save_filters') ?? [],
  ]
    .flat()
    .map((pattern) => new RegExp(str(pattern)));
  return bareLinesOf(await runQuery(runtime, [`${programOf(which)}-save`], { decode: decodeText })).filter(
    (line) => !filters.some((filter) => filter.test(line)),
  );
}

export async function isSaved(runtime: Observer, which: Family, file: string): Promise<boolean> {
  const rules = (lines: readonly string[]): string =>
    lines
      .filter((line) => !line.startsWith('#'))
      .map((line) => line.replace(/ \[\d+:\d+\]$/, ''))
      .join('\n');
  return rules(await dump(runtime, which)) === rules(runtime.host.readLines(file));
}

export async function saveRules(runtime: MinionRuntime, which: Family, file: string): Promise<void> {
  await runtime.host.writeLines(file, await dump(runtime, which));
}
