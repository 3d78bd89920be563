import { DRIFT_STATUSES, type DriftByState, type DriftKind, type DriftStatus, driftByState } from '@muster/protocol';
import { isDict, isTruthy, type Value } from '@muster/values';
import type { Color } from './colors.ts';
import { nested } from './nested.ts';
import type { Style } from './style.ts';
import { counted, shown, shownLines } from './text.ts';

type State = DriftByState['states'][number];

const NAMED_MINIONS = 8;
const COLORS: Record<DriftStatus, Color> = {
  compliant: 'green',
  drifted: 'lightYellow',
  failed: 'red',
  unknown: 'magenta',
};
const KINDS: Record<DriftKind, { verb: string; status: DriftStatus }> = {
  failed: { verb: 'fails', status: 'failed' },
  drifted: { verb: 'differs', status: 'drifted' },
  undecided: { verb: 'may differ', status: 'unknown' },
  always: { verb: 'runs', status: 'compliant' },
};

const oneLine = (text: string): string => shownLines(text).join(' ');
const indented = (text: string, margin: number): string[] => shownLines(text).map((line) => ' '.repeat(margin) + line);

function named(minions: readonly string[], count = minions.length): string {
  const names = minions.slice(0, NAMED_MINIONS).map(shown);
  return names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
}

function headline({ name, kind, count }: State): string {
  return `${oneLine(name)} ${KINDS[kind].verb} on ${counted(count, 'minion')}`;
}

function origin({ id, name, function: fun, sls }: State): string {
  return oneLine([fun, id !== name && `with the ID ${id}`, sls && `in ${sls}`].filter(Boolean).join(' '));
}

function stateLines(state: State, style: Style): string[] {
  const since = state.since ? `, since ${state.since.slice(0, 19).replace('T', ' ')} UTC` : '';
  const others = state.variant_count - state.variants.length;
  const rest = state.variants.reduce((left, { count }) => left - count, state.count);
  return [
    style.paint(COLORS[KINDS[state.kind].status], headline(state)) + since,
    `    ${origin(state)}`,
    ...state.variants.flatMap(({ minions, count, comment, changes }) => [
      `    ${style.paint('cyan', named(minions, count))}:`,
      ...indented(comment, 8),
      ...(isTruthy(changes) ? [nested(changes, { ...style, failed: false }, 8)] : []),
    ]),
    ...(others > 0
      ? [`    It ${KINDS[state.kind].verb} in ${counted(others, 'other way')} on ${counted(rest, 'minion')}.`]
      : []),
  ];
}

/** The layout of `drift.report by=state`: a paragraph for each state or reason, and the counts last. */
export function drift(data: Value, style: Style): string {
  if (!isDict(data) || !data.has('reasons') || !data.has('omitted')) return nested(data, style);
  const { states, reasons, counts, minions, omitted } = driftByState.read(data);
  const always = states.filter(({ kind }) => kind === 'always');
  const paragraphs = [
    ...states.filter(({ kind }) => kind !== 'always').map((state) => stateLines(state, style)),
    omitted > 0 ? [`${counted(omitted, 'rarer state')} left out. Narrow the target to see them.`] : [],
    ...reasons.map(({ status, reason, minions: ids }) => [
      style.paint(COLORS[status], `${counted(ids.length, 'minion')} ${status}: ${named(ids)}`),
      ...indented(reason, 4),
    ]),
    always.length > 0
      ? [
          'These would run every time, and do not count as drift:',
          ...always.map((state) => `    ${headline(state)} (${origin(state)})`),
        ]
      : [],
    DRIFT_STATUSES.map((status) => {
      const line = `${`${status}:`.padEnd(11)}${counts[status]}`;
      if (counts[status] === 0) return line;
      return style.paint(COLORS[status], line) + (status === 'compliant' ? '' : ` (${named(minions[status])})`);
    }),
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
