import { describeSilence, type Ending, type Group, succeeded, type Verdict } from '@muster/client';
import { compareText } from '@muster/values';
import type { Color } from './colors.ts';
import { isDryRun, isPending, type StateResult } from './state-results.ts';
import type { Style } from './style.ts';
import { counted, oneLine } from './text.ts';

/** In the order of the lines, so that what needs attention comes last. */
const STANDINGS = {
  ok: 'green',
  changed: 'cyan',
  'would change': 'lightYellow',
  spared: 'lightYellow',
  failed: 'red',
  'no return': 'red',
  absent: 'red',
} as const satisfies Record<string, Color>;
type Standing = keyof typeof STANDINGS;

const ABSENCES: readonly Ending[] = ['not_connected', 'held', 'expired', 'lost'];
/** One long id does not push all the other lines to the right. */
const MAX_ID_WIDTH = 48;

export interface RunGroup {
  readonly members: Group<Verdict>;
  readonly states: readonly StateResult[] | undefined;
}

function standingOf({ members: [verdict], states }: RunGroup, isDry: boolean): [Standing, string] {
  if (!verdict.result) {
    const reason = /\[(.*)\]/.exec(describeSilence(verdict))?.[1] ?? verdict.outcome;
    if (verdict.outcome === 'not_started') return ['spared', reason];
    return [ABSENCES.includes(verdict.outcome) ? 'absent' : 'no return', reason];
  }
  if (!states) return [succeeded(verdict) ? 'ok' : 'failed', 'no results of states'];
  const failed = states.filter(({ result }) => result === false).length;
  const acting = states.filter((state) => state.result !== false && isPending(state));
  const changed = isDry ? 0 : acting.filter(({ result }) => result).length;
  const counts: [Standing, number][] = [
    ['failed', failed],
    ['changed', changed],
    ['would change', acting.length - changed],
  ];
  const found = counts.filter(([, count]) => count > 0);
  const details = [counted(states.length, 'state'), ...found.map(([word, count]) => `${count} ${word}`)];
  return [succeeded(verdict) ? (found[0]?.[0] ?? 'ok') : 'failed', details.join(', ')];
}

/** What a state run did on each minion, in one line for each, under the totals. */
export function rosterLines(groups: readonly RunGroup[], isAskedDry: boolean, { paint }: Style): string[] {
  const rows = groups.flatMap((group) => {
    const [standing, details] = standingOf(group, isAskedDry);
    return group.members.map(({ id }) => ({ id: oneLine(id), standing, details }));
  });
  const widest = (texts: string[]): number => texts.reduce((most, { length }) => Math.max(most, length), 0);
  const idWidth = Math.min(MAX_ID_WIDTH, widest(rows.map(({ id }) => id)));
  const standingWidth = widest(rows.map(({ standing }) => standing));
  const kinds = Object.entries(STANDINGS)
    .map(([standing, color]) => ({ standing, color, rows: rows.filter((row) => row.standing === standing) }))
    .filter((kind) => kind.rows.length > 0);
  const runs = groups.flatMap(({ states }) => (states ? [states] : []));
  const isDry = isAskedDry || isDryRun(runs.flat());
  const totals = kinds.map((kind) => `${kind.rows.length} ${kind.standing}`).join(', ');
  return [
    `${isDry ? 'Dry run on ' : ''}${counted(rows.length, 'minion')}: ${totals}`,
    ...kinds.flatMap((kind) =>
      kind.rows
        .sort((left, right) => compareText(left.id, right.id))
        .map(
          ({ id, standing, details }) =>
            `${id.padEnd(idWidth)}  ${paint(kind.color, standing.padEnd(standingWidth))}  ${details}`,
        ),
    ),
  ];
}
