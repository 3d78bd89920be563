import type { StateResult } from './state-results.ts';
import type { Style } from './style.ts';

function runTime(states: readonly StateResult[]): { amount: string; unit: string } {
  let serial = 0;
  let longestParallel = 0;
  for (const { parallel, milliseconds } of states) {
    if (parallel) longestParallel = Math.max(longestParallel, milliseconds);
    else serial += milliseconds;
  }
  const total = serial + longestParallel;
  return total > 999 ? { amount: (total / 1000).toFixed(3), unit: 's' } : { amount: total.toFixed(3), unit: 'ms' };
}

/** The counts that close a minion's state run. `warned` is how many states were shown with warnings. */
export function stateSummary(host: string, states: readonly StateResult[], warned: number, style: Style): string[] {
  const { paint } = style;
  const count = (wanted: boolean | null): number => states.filter(({ result }) => result === wanted).length;
  const [passed, failed, predicted] = [count(true), count(false), count(null)];
  const changed = states.filter((state) => state.changed).length;

  const digits = states.length > 0 ? String(Math.max(passed, failed, predicted, warned)).length : 0;
  const width = 'Succeeded: '.length + digits;
  const rule = '-'.repeat(width);
  const row = (label: string, figure: number | string): string =>
    `${label}: ${String(figure).padStart(width - label.length - 2)}`;
  const share = (part: number): string =>
    String(Number(((100 * part) / states.length).toFixed(2))).replace(/^\d+$/, '$&.0');

  const details = [];
  if (predicted > 0) details.push(paint('lightYellow', `unchanged=${predicted}`));
  if (changed > 0) details.push(paint('green', `changed=${changed}`));
  const failureColor = failed > 0 ? 'red' : 'cyan';
  const lines = [
    paint('cyan', `\nSummary for ${host}\n${rule}`),
    paint('green', row('Succeeded', passed + predicted)) + (details.length > 0 ? ` (${details.join(', ')})` : ''),
    paint(failureColor, row('Failed', failed)),
  ];
  if (style.states.percentages && states.length > 0) {
    lines.push(paint('green', row('Success %', share(passed + predicted))));
    lines.push(paint(failureColor, row('Failure %', share(failed))));
  }
  if (warned > 0) lines.push(paint('lightRed', row('Warnings', warned)));
  lines.push(paint('cyan', `${rule}\nTotal states run: ${String(states.length).padStart(width - 7)}`));
  if (style.states.timings) {
    const { amount, unit } = runTime(states);
    lines.push(paint('cyan', `Total run time: ${amount.padStart(width - 5)} ${unit}`));
  }
  return lines;
}
