import { isDict, isList, str, type Value } from '@muster/values';
import type { Color } from './colors.ts';
import { nested, RULE } from './nested.ts';
import { readStateResults, type StateResult } from './state-results.ts';
import { stateSummary } from './state-summary.ts';
import type { StateStyle, Style } from './style.ts';
import { printable, shown, shownLines, wrapWords } from './text.ts';

/** The column in which a state's values start. */
const MARGIN = 14;
const HANGING = `\n${' '.repeat(MARGIN)}`;
const WARNING_WIDTH = 80 - MARGIN;

export function verdictOf({ result, changed }: Pick<StateResult, 'result' | 'changed'>): {
  word: string;
  color: Color;
} {
  if (result === false) return { word: 'Failed', color: 'red' };
  if (result === null) return { word: 'Differs', color: 'lightYellow' };
  return changed ? { word: 'Changed', color: 'cyan' } : { word: 'Clean', color: 'green' };
}

function detailFor({ result, changed }: StateResult, style: StateStyle): 'hidden' | 'line' | 'block' {
  const isClean = result === true && !changed;
  if (isClean && !style.verbose) return 'hidden';
  switch (style.layout) {
    case 'full':
      return 'block';
    case 'terse':
      return 'line';
    case 'mixed':
      return result === false ? 'block' : 'line';
    case 'changes':
      return isClean ? 'line' : 'block';
    case 'filter':
      if (style.terse.includes(str(result))) return 'line';
      return style.excluded.includes(str(result)) ? 'hidden' : 'block';
  }
}

function stateLine(state: StateResult, { paint, states: style }: Style): string[] {
  const { word, color } = verdictOf(state);
  const name = printable(style.byId ? state.id : state.name);
  const [module, fun] = [printable(state.module), printable(state.fun)];
  const isTimed = style.timings && state.started !== undefined;
  const [started, duration] = [shown(state.started ?? ''), shown(state.duration ?? '')];
  const warnings =
    state.warnings.length > 0 ? [paint('lightRed', ['Warnings:', ...state.warnings.map(shown)].join('\n'))] : [];
  if (style.tabular) {
    const timing = isTimed ? `${started} [${duration.padStart(7)} ms] ` : '';
    return [
      ...warnings,
      paint(color, `${timing}${module.padStart(10)}.${fun.padEnd(10)} ${word.padEnd(7)}   Name: ${name}`),
    ];
  }
  const timing = isTimed ? ` - Started: ${started} - Duration: ${duration} ms` : '';
  return [...warnings, ` ${paint(color, ` Name: ${name} - Function: ${module}.${fun} - Result: ${word}${timing}`)}`];
}

function changesText({ changes, changed }: StateResult, style: Style): string {
  if (!changed) return '';
  if (!isDict(changes)) return `Invalid Changes data: ${shown(changes)}`;
  const returns = changes.get('ret');
  // A step of an orchestration holds the state runs of its minions.
  if (changes.get('out') === 'highstate' && isDict(returns)) {
    return `\n${highstate(returns, style)}`.replaceAll('\n', HANGING);
  }
  return `\n${nested(changes, { ...style, failed: false }, MARGIN)}`;
}

function stateBlock(state: StateResult, style: Style): string[] {
  const { paint } = style;
  const { color } = verdictOf(state);
  const fields: [string, string][] = [
    ['ID', state.id],
    ['Function', `${state.module}.${state.fun}`],
  ];
  if (!style.states.byId && state.name !== state.id) fields.push(['Name', state.name]);
  fields.push(['Result', str(state.result)], ['Comment', shownLines(str(state.comment).trim()).join(HANGING)]);
  if (style.states.timings && state.started !== undefined) {
    fields.push(
      ['Started', str(state.started)],
      ['Duration', state.duration === undefined ? '' : `${str(state.duration)} ms`],
    );
  }
  const lines = [
    paint(color, RULE),
    ...fields.map(([label, text]) => `    ${paint(color, `${label.padStart(8)}: ${printable(text)}`)}`),
    paint(color, `     Changes:   ${changesText(state, style)}`),
  ];
  if (state.warnings.length > 0) {
    const wrapped = wrapWords(state.warnings.map(shown).join(' '), WARNING_WIDTH);
    lines.push(`   ${paint('lightRed', ` Warnings: ${wrapped.join(HANGING)}`)}`);
  }
  return lines;
}

/** As much of a state as `--state-output` asks for. */
export function stateDetails(state: StateResult, style: Style): string[] {
  const detail = detailFor(state, style.states);
  if (detail === 'hidden') return [];
  return detail === 'line' ? stateLine(state, style) : stateBlock(state, style);
}

function hostColor(states: readonly StateResult[]): Color {
  if (states.some(({ result }) => result === false)) return 'red';
  return states.some(({ result }) => result === null) ? 'lightYellow' : 'green';
}

function stateRun(host: string, states: readonly StateResult[], style: Style): string {
  const warned = states.filter(
    (state) => state.warnings.length > 0 && detailFor(state, style.states) === 'block',
  ).length;
  const body = states.flatMap((state) => stateDetails(state, style));
  return [style.paint(hostColor(states), `${host}:`), ...body, ...stateSummary(host, states, warned, style)].join('\n');
}

function compileErrors(host: string, errors: readonly Value[], { paint }: Style): string {
  return [
    paint('lightRed', `${host}:`),
    `    ${paint('lightRed', 'Data failed to compile:')}`,
    ...errors.map((error) => paint('lightRed', `${RULE}\n    ${shown(error)}`)),
  ].join('\n');
}

/** Shows state runs by minion. Anything else is shown as `nested` would. */
export function highstate(data: Value, style: Style): string {
  if (!isDict(data)) return nested(data, style);
  // Runners wrap a state run together with the name of its outputter.
  const wrapped = data.get('outputter') === 'highstate' ? data.get('data') : undefined;
  if (wrapped !== undefined) return highstate(wrapped, style);
  const hosts = [...data].map(([host, returned]) => {
    const states = readStateResults(returned);
    if (states) return stateRun(shown(host), states, style);
    if (isList(returned) && returned.length > 0 && returned.every((error) => typeof error === 'string')) {
      return compileErrors(shown(host), returned, style);
    }
    return nested(new Map([[host, returned]]), style);
  });
  return hosts.join('\n');
}
