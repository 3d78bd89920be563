import { dumpJson, isTruthy, type Plain } from '@muster/values';
import type { Comparison, Difference, Verdict } from '../convert/differences.ts';
import { printable } from './text.ts';

/** Changes can hold the contents of files, and so secrets. A comment stays if it says why a state fails. */
function brief(verdict: Verdict | undefined): Verdict | undefined {
  return verdict && { result: verdict.result, changes: null, comment: verdict.result === false ? verdict.comment : '' };
}

export function withoutChanges(comparison: Comparison): Comparison {
  const differences = comparison.differences.map((each) => ({
    ...each,
    salt: brief(each.salt),
    muster: brief(each.muster),
  }));
  return { ...comparison, differences };
}

export function comparisonData(id: string, { differences, ...totals }: Comparison): Plain {
  const listed = differences.map(({ salt, muster, ...place }) => ({
    ...place,
    salt: salt ? { ...salt } : null,
    muster: muster ? { ...muster } : null,
  }));
  return { id, ...totals, differences: listed };
}

function verdictLines(who: string, verdict: Verdict | undefined): string[] {
  const changes = verdict && isTruthy(verdict.changes) ? dumpJson(verdict.changes) : '';
  const lines = [verdict?.comment ?? '', changes].flatMap((text) => text.split('\n')).filter(Boolean);
  return lines.map((line, index) => `    ${(index === 0 ? `${who}:` : '').padEnd(8)}${line}`);
}

function differenceLines({ state, id, name, sls, summary, salt, muster }: Difference): string[] {
  const title = `${state} ${id}${name === id ? '' : ` (${name})`} in ${sls}: ${summary}`;
  return [title, ...verdictLines('Salt', salt), ...verdictLines('Muster', muster)];
}

export function comparisonLines(id: string, { states, failing, differences, problem }: Comparison): string[] {
  const unproved = failing > 0 ? ` ${failing} of them ${failing === 1 ? 'fails' : 'fail'} in both.` : '';
  const verdict =
    differences.length > 0
      ? `${differences.length} of ${states} states ${differences.length === 1 ? 'differs' : 'differ'}`
      : states > 0
        ? `Salt and Muster agree on ${states === 1 ? 'the one state' : `all ${states} states`}`
        : 'neither Salt nor Muster finds a state to compare';
  const lines =
    problem === undefined
      ? [...differences.flatMap(differenceLines), `${id}: ${verdict}.${unproved}`]
      : [...problem.split('\n'), `${id}: nothing could be compared.`];
  return lines.map(printable);
}
