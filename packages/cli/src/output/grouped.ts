// `--out=grouped` prints each distinct result once, under the minions that gave it. The rarest comes last, where it is
// still on the screen when the command ends.
import {
  describeSilence,
  type Group,
  groupsBy,
  groupVerdicts,
  lasting,
  likeness,
  succeeded,
  type Verdict,
} from '@muster/client';
import { isDict, isList, str, type Value } from '@muster/values';
import type { Color } from './colors.ts';
import { nested } from './nested.ts';
import { pprint } from './pprint.ts';
import { rosterLines } from './roster.ts';
import { StateGroups } from './state-groups.ts';
import { isDryRun, statesOf } from './state-results.ts';
import type { Style } from './style.ts';
import { counted, oneLine, shownLines, wrapWords } from './text.ts';

const HEADING_WIDTH = 100;
const MARGIN = 4;

/** What the command knows of a job, and its results may not show. */
export interface Asked {
  readonly appliesStates?: boolean;
  readonly isDryRun?: boolean;
}

/** Names every minion of a group. The notes come last, so that they stand beside the result however long the list is. */
export function heading(
  group: Group<{ readonly id: string }>,
  notes: readonly string[],
  color: Color,
  style: Style,
): string[] {
  const names = group.map(({ id }, index) => oneLine(id) + (index < group.length - 1 ? ',' : ''));
  const all = group.length > 1 ? [counted(group.length, 'minion'), ...notes] : notes;
  const text = `${wrapWords(names, HEADING_WIDTH).join('\n')}${all.length > 0 ? ` (${all.join(', ')})` : ''}:`;
  return text.split('\n').map((line) => style.paint(color, line));
}

function indented(text: string, color: Color, { paint }: Style): string {
  return shownLines(text)
    .map((line) => ' '.repeat(MARGIN) + paint(color, line))
    .join('\n');
}

/** A return that is no state run, or the reason why there is none. */
export function plainBody(verdict: Verdict, style: Style): string {
  if (!verdict.result) return indented(describeSilence(verdict), 'red', style);
  return nested(lasting(verdict.result.return), { ...style, failed: !succeeded(verdict) }, MARGIN);
}

function failureNotes(verdict: Verdict): string[] {
  const { outcome, result } = verdict;
  if (!result || succeeded(verdict)) return [];
  return result.retcode > 1 && result.out !== 'highstate' ? [outcome, `return code ${result.retcode}`] : [outcome];
}

/** `nested` shows 1 and '1' in the same way, and `{}` and `''` hardly at all. Those are spelled as in Python. */
function plainBodies(verdicts: readonly Verdict[], style: Style): Map<Verdict, string> {
  const looks = groupsBy(verdicts, (verdict) => likeness([...failureNotes(verdict), plainBody(verdict, style)]));
  const bodyOf = (verdict: Verdict, isAmbiguous: boolean): string => {
    const value = verdict.result?.return;
    const isEmpty = value === '' || (isDict(value) && value.size === 0) || (isList(value) && value.length === 0);
    if (value === undefined || !(isAmbiguous || isEmpty)) return plainBody(verdict, style);
    return indented(pprint(lasting(value), style), 'green', style);
  };
  return new Map(looks.flatMap((same) => same.map((verdict) => [verdict, bodyOf(verdict, same.length > 1)] as const)));
}

/** One text for each group, and after a state run one for the line of each minion. */
export function* groupedSections(verdicts: readonly Verdict[], style: Style, asked: Asked = {}): Generator<string> {
  const groups = groupVerdicts(verdicts).map((members) => ({ members, states: statesOf(members[0].result) }));
  const bodies = plainBodies(
    groups.filter(({ states }) => !states).map(({ members }) => members[0]),
    style,
  );
  const stateGroups = new StateGroups(style);
  for (const { members, states } of groups) {
    const [first] = members;
    const isDry = states && (asked.isDryRun || isDryRun(states));
    const notes = [...(isDry ? ['dry run'] : []), ...failureNotes(first)];
    const color = !succeeded(first) ? 'red' : isDry ? 'lightYellow' : 'cyan';
    const body = states ? stateGroups.lines(first.id, states) : [bodies.get(first) ?? ''];
    yield [...heading(members, notes, color, style), ...body].join('\n');
  }
  const hasStates = groups.some(({ members, states }) => states || members[0].result?.out === 'highstate');
  if (groups.length > 0 && (hasStates || asked.appliesStates))
    yield rosterLines(groups, asked.isDryRun ?? false, style).join('\n');
}

/** For returns by minion that come without outcomes, as from `salt-call` or a runner. Other data is shown as `nested`. */
export function grouped(data: Value, style: Style): string {
  if (!isDict(data)) return nested(data, style);
  // Runners wrap a state run together with the name of its outputter.
  if (data.get('outputter') === 'highstate') return grouped(data.get('data') ?? null, style);
  const verdicts = [...data].map(([id, value]): Verdict => {
    const result = { return: value, retcode: 0, success: true };
    const hasFailed = (style.failed && data.size === 1) || statesOf(result)?.some((state) => state.result === false);
    return { id: str(id), outcome: hasFailed ? 'failed' : 'returned', result };
  });
  return [...groupedSections(verdicts, style)].join('\n\n');
}
