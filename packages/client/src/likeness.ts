// Two results are alike if a reader would learn nothing from the second. So the order of a dictionary's keys does not
// count, nor does what differs in every run: a state's start, duration and number, and the pid of a command. Types do
// count, unlike in Python's `==`, where True is 1.
import { createHash } from 'node:crypto';
import { canonicalText, compareText, type Dict, isDict, isList, type Value } from '@muster/values';
import type { Verdict } from './verdict.ts';

const PASSING_STATE_FIELDS: ReadonlySet<Value> = new Set(['start_time', 'duration', '__run_num__']);

function isStateResult(key: Value, value: Value): value is Dict {
  return typeof key === 'string' && isDict(value) && value.has('result') && key.includes('_|-');
}

/** A copy without what differs in every run, at any depth, since an orchestration holds state runs in its changes. */
export function lasting(value: Value, isInState = false): Value {
  if (isList(value)) return value.map((member) => lasting(member, isInState));
  if (!isDict(value)) return value;
  // The pid is all that `cmd.run_bg` has to say, and its return code is None.
  const isCommand = value.has('stdout') && (isInState || typeof value.get('retcode') === 'number');
  const kept: Dict = new Map();
  for (const [key, member] of value) {
    if (isStateResult(key, member)) kept.set(key, lastingState(member));
    else if (!(isCommand && key === 'pid')) kept.set(key, lasting(member, isInState));
  }
  return kept;
}

function lastingState(state: Dict): Dict {
  const kept: Dict = new Map();
  for (const [field, member] of state) if (!PASSING_STATE_FIELDS.has(field)) kept.set(field, lasting(member, true));
  return kept;
}

/** A short text that is the same for values that are alike, and for no others. */
export function likeness(value: Value): string {
  return createHash('sha256')
    .update(canonicalText(lasting(value)))
    .digest('base64');
}

/** Minions that are alike, in the order of their ids. */
export type Group<Member> = readonly [Member, ...Member[]];

/** The largest group comes first. Groups of one size are in the order of their first ids. */
export function groupsBy<Member extends { readonly id: string }>(
  members: readonly Member[],
  keyOf: (member: Member) => string,
): Group<Member>[] {
  const groups = new Map<string, [Member, ...Member[]]>();
  for (const member of members.toSorted((left, right) => compareText(left.id, right.id))) {
    const key = keyOf(member);
    const group = groups.get(key);
    if (group) group.push(member);
    else groups.set(key, [member]);
  }
  return [...groups.values()].sort((left, right) => right.length - left.length);
}

/** Groups minions that have the same outcome, the same return code and returns that are alike. */
export function groupVerdicts(verdicts: readonly Verdict[]): Group<Verdict>[] {
  return groupsBy(verdicts, ({ outcome, result }) =>
    result ? `${outcome} ${result.retcode} ${likeness(result.return)}` : outcome,
  );
}
