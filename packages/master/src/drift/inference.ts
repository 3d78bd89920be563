// Salt's minions, and those of Muster's first release, do not describe their state runs. This file infers what it can
// from a call and its results, and leaves open what it cannot.
import { type DriftKind, type FunctionCall, reportedArguments, type StateRun } from '@muster/protocol';
import { readWord } from '@muster/values';

const HIGHSTATE_FUNCTIONS = ['state.apply', 'state.highstate', 'state.test'];
/** Any other keyword may select other states or other data than the minion's own. */
const HARMLESS_KEYWORD = /^(test|queue|concurrent|terse|state_events|sync_mods|orchestration_jid|__\w+)$/;
/** The built-in states that compare before they act, and do nothing more for a `watch`. */
const COMPARING_STATE =
  /^((alternatives|cron|group|host|ini|kmod|locale|pkg|pkgrepo|ssh_auth|ssh_known_hosts|sysctl|timezone|user)\.(?!mod_watch)\w+|file\.(absent|append|blockreplace|comment|directory|keyvalue|line|managed|prepend|recurse|replace|serialize|symlink|uncomment)|test\.\w+_without_changes)$/;
/** These compare too, but also act when a state that they watch does. */
const WATCHING_MODULE = /^(service|mount|archive|docker_container|supervisord)\./;

/** Nothing, unless the call is certainly a whole highstate. */
export function inferredRun(call: FunctionCall): StateRun | undefined {
  const { fun } = call;
  if (!HIGHSTATE_FUNCTIONS.includes(fun)) return undefined;
  const { positional, keywords } = reportedArguments(call);
  const [first = null, ...others] = positional;
  const takesTest = fun === 'state.highstate';
  if (others.length > 0 || (first !== null && !takesTest)) return undefined;
  for (const [name, value] of keywords)
    if (value !== null && value !== false && !HARMLESS_KEYWORD.test(name)) return undefined;
  const test = keywords.get('test') ?? (typeof first === 'string' ? readWord(first) : first);
  return { fun, whole: true, dry: fun === 'state.test' || test === true, always: [] };
}

export function functionOf(key: string): string {
  const parts = key.split('_|-');
  return `${parts[0]}.${parts.at(-1)}`;
}

/** A state that would run counts as drift only if it cannot be one that runs every time, or the result of such a one. */
export function withDoubts<Finding extends { kind: DriftKind; key: string }>(states: readonly Finding[]): Finding[] {
  const mayRunAlways = ({ kind, key }: Finding): boolean =>
    kind === 'drifted' && !COMPARING_STATE.test(functionOf(key));
  if (states.every((each) => !mayRunAlways(each) || WATCHING_MODULE.test(functionOf(each.key)))) return [...states];
  return states.map((each) => (mayRunAlways(each) ? { ...each, kind: 'undecided' } : each));
}
