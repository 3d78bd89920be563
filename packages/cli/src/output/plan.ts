// Shows a dry run as a plan: what would change and where, who is left out of it, and what it cannot foresee.
import { type Group, groupsBy, groupVerdicts, likeness, succeeded, type Verdict } from '@muster/client';
import { dumpJson } from '@muster/values';
import { heading, plainBody } from './grouped.ts';
import { StateGroups, stateLikeness, stateTitle } from './state-groups.ts';
import { isPending, type StateResult, statesOf } from './state-results.ts';
import type { Style } from './style.ts';
import { counted } from './text.ts';

const MAX_NAMED = 20;

const isCall = ({ module }: StateResult): boolean => module === 'cmd' || module === 'module';

/** Each with the states that are known to be of that kind. */
const UNFORESEEN: readonly { readonly text: string; concerns(state: StateResult): boolean }[] = [
  {
    text: 'The output of a command or a module call, whether it succeeds, and what it does to the machine.',
    concerns: isCall,
  },
  {
    text: "Values that only acting tells, such as a new user's uid. They are missing or shown as ???.",
    concerns: ({ changes }) => dumpJson(changes).includes('???'),
  },
  {
    text: 'The effect of one change on later states. Each state and its conditions saw the machine as it is now.',
    // A state has no preview if what it needs is not there yet, such as the target of a hard link.
    concerns: (state) => !state.changed && !isCall(state),
  },
];

/** A minion with those of its states that are to be shown. */
interface Entry {
  readonly id: string;
  readonly verdict: Verdict;
  readonly states: readonly StateResult[];
  readonly key: string;
  readonly part: 'changing' | 'settled' | 'failed' | 'silent';
}

function entriesOf(members: Group<Verdict>): Entry[] {
  const [first] = members;
  const run = statesOf(first.result);
  const failures = run?.filter(({ result }) => result === false) ?? [];
  const isSound = run !== undefined && succeeded(first) && failures.length === 0;
  const states = isSound ? run.filter(isPending) : failures;
  const part = isSound ? (states.length > 0 ? 'changing' : 'settled') : first.result ? 'failed' : 'silent';
  const key = likeness(
    isSound || states.length > 0 ? states.map(stateLikeness).sort() : [first.outcome, first.result?.return ?? null],
  );
  return members.map((verdict) => ({ id: verdict.id, verdict, states, key, part }));
}

function unforeseenLines(pending: readonly StateResult[]): string[] {
  return UNFORESEEN.flatMap(({ text, concerns }) => {
    const titles = [...new Set(pending.filter(concerns).map(stateTitle))];
    const more = titles.length > MAX_NAMED ? [`and ${titles.length - MAX_NAMED} more`] : [];
    return [`  - ${text}`, ...[...titles.slice(0, MAX_NAMED), ...more].map((title) => `        ${title}`)];
  });
}

export function* planSections(verdicts: readonly Verdict[], given: Style): Generator<string> {
  // Whoever approves a plan has to see all of it, whatever `state_output` says.
  const style: Style = { ...given, states: { ...given.states, layout: 'full', verbose: true } };
  const entries = groupVerdicts(verdicts).flatMap(entriesOf);
  const membersOf = (part: Entry['part']): Entry[] => entries.filter((entry) => entry.part === part);
  const groupsOf = (part: Entry['part']): Group<Entry>[] => groupsBy(membersOf(part), ({ key }) => key);
  const changing = groupsOf('changing');
  const [changes, failures] = [new StateGroups(style), new StateGroups(style)];
  for (const group of changing) {
    const [{ id, states }] = group;
    const note = `${counted(states.length, 'state')} would change`;
    yield [...heading(group, [note], 'lightYellow', style), ...changes.lines(id, states)].join('\n');
  }
  for (const group of groupsOf('settled'))
    yield [...heading(group, [], 'green', style), '    Nothing to change.'].join('\n');
  for (const group of [...groupsOf('failed'), ...groupsOf('silent')]) {
    const [{ id, verdict, states }] = group;
    const notes = [...(verdict.result ? ['the dry run failed'] : []), 'not part of the plan'];
    const body = states.length > 0 ? failures.lines(id, states) : [plainBody(verdict, style)];
    yield [...heading(group, notes, 'red', style), ...body].join('\n');
  }
  if (changing.length > 0)
    yield ['This plan cannot foresee:', ...unforeseenLines(changing.flatMap(([{ states }]) => states))].join('\n');
  const totals = (
    [
      ['changing', 'would change'],
      ['settled', 'with nothing to change'],
      ['failed', 'failed'],
      ['silent', 'did not return'],
    ] as const
  ).flatMap(([part, words]) => (membersOf(part).length > 0 ? [`${membersOf(part).length} ${words}`] : []));
  if (totals.length > 0) yield `Dry run on ${counted(entries.length, 'minion')}: ${totals.join(', ')}`;
}
