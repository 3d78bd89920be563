// nft lists a rule in other words than it was given: it sorts and merges sets, masks addresses, resolves the names of
// services and drops what is implied. It has no command that asks whether a chain has a rule. So the rule is added to
// an empty copy of its table in a network namespace of its own, which ends with the command, and is listed there.
import { complaintOf, decodeText, ExecutionError, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { type Place, type Rule, type Table, tableIn } from './ruleset.ts';

/** nft reads a pipe, but not the socket that it would get as its input. */
const TRIAL = 'cat | nft --file - && nft --stateless --terse list ruleset';
const INTERFACE = /"[^"]*"|(?<![@\w.-])([io]if(?:name)?)(?= (?!(?:!= )?@))/g;

function comparable(text: string): string {
  return text.replace(/"[^"]*"|\{ ([^{}]*) \}/g, (whole, members?: string) => {
    if (members === undefined) return whole;
    // A set that has merged into one range loses its braces when the listing is loaded again.
    if (/^[^\s/-]+[/-]\S+$/.test(members)) return members;
    // Interfaces are sorted by their numbers, which the other namespace lacks.
    return `{ ${members.split(', ').sort().join(', ')} }`;
  });
}

/** Nothing if the rule names a chain, set or other object that the table lacks. */
async function listedForm(
  runtime: Observer,
  place: Place,
  { chains, objects }: Table,
  rule: string,
): Promise<string | undefined> {
  const chain = 'muster_trial';
  // The other namespace has no interfaces, so they go by name there.
  const keys = [...rule.matchAll(INTERFACE)].flatMap(([, key]) => key ?? []);
  const script = [
    `table ${place.family} ${place.table} {`,
    ...[...chains.keys(), chain].map((name) => `chain ${name} {\n}`),
    ...objects.map((object) => object.replace(/^\t\tdevices = .*/m, '')),
    '}',
    `add rule ${place.family} ${place.table} ${chain} ${rule.replace(INTERFACE, (whole, key?: string) => (key ? `${key.slice(0, 3)}name` : whole))}\n`,
  ];
  const options = { stdin: script.join('\n'), decode: decodeText };
  const result = await tryQuery(runtime, ['unshare', '--net', 'sh', '-c', TRIAL], options);
  if (result.retcode !== 0 && /Error: .*No such file or directory/.test(result.stderr) && /@|jump|goto|name/.test(rule))
    return undefined;
  const listed = tableIn(result.stdout, place)?.chains.get(chain)?.rules[0]?.text;
  if (result.retcode !== 0 || listed === undefined) {
    const reason = /Error: (.*)/.exec(result.stderr)?.[1] ?? complaintOf(result);
    throw new ExecutionError(`the rule '${rule}' failed its trial in an empty network namespace: ${reason}`);
  }
  return listed.replace(INTERFACE, (whole, key?: string) => (key ? (keys.shift() ?? key) : whole));
}

export type RuleTest = (listed: Rule) => boolean;

/** Tells the copies of a rule from other rules. Nothing if the rule names an object that the table lacks. */
export async function recogniser(
  runtime: Observer,
  place: Place,
  table: Table,
  rule: string,
): Promise<RuleTest | undefined> {
  const isListed = [...table.chains.values()].some(({ rules }) => rules.some(({ text }) => text === rule));
  const form = isListed ? rule : await listedForm(runtime, place, table, rule);
  return form === undefined ? undefined : ({ text }) => comparable(text) === comparable(form);
}
