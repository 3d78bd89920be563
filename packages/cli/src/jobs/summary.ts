import { type Tally, tally } from '@muster/client';
import type { RolloutStatus } from '@muster/protocol';
import { shown } from '../output/text.ts';
import type { RunResult } from './run.ts';

export const WIDE_RULE = '-'.repeat(43);

export function summaryText({ returned, failed, silent }: Tally, namesMinions: boolean): string {
  const lines = [
    `# of minions targeted: ${returned.length + silent.length}`,
    `# of minions returned: ${returned.length}`,
    `# of minions that did not return: ${silent.length}`,
    `# of minions with errors: ${failed.length}`,
  ];
  if (namesMinions && silent.length > 0) lines.push(`Minions not responding: ${silent.toSorted().join(' ')}`);
  if (namesMinions && failed.length > 0) lines.push(`Minions with failures: ${failed.toSorted().join(' ')}`);
  return ['\n', WIDE_RULE, 'Summary', WIDE_RULE, ...lines, WIDE_RULE].join('\n');
}

/** Why the exit code is not 0, if it is not. */
export function complaint({ returned, failed, silent }: Tally): string | undefined {
  const parts = [];
  if (failed.length > 0) parts.push(`${failed.length} failed`);
  if (silent.length > 0) parts.push(`${silent.length} did not return`);
  const total = returned.length + silent.length;
  return parts.length > 0 ? `ERROR: of ${total} minion${total === 1 ? '' : 's'}, ${parts.join(' and ')}` : undefined;
}

/** A rollout has the last word on those that it changed: a gate may fail after a success, and a reboot may take a result. */
export function tallyOf({ verdicts, status }: RunResult): Tally {
  if (!status) return tally(verdicts);
  const changed = new Set(status.changed);
  const judged = ({ id, result }: (typeof verdicts)[number]): boolean =>
    changed.has(id) && (result !== undefined || !status.failures.has(id));
  const counts = tally(verdicts.filter((verdict) => !judged(verdict)));
  for (const { id } of verdicts.filter(judged)) {
    counts.returned.push(id);
    if (status.failures.has(id)) counts.failed.push(id);
  }
  return counts;
}

const NAMED_MINIONS = 20;

function listOf(ids: readonly string[]): string {
  const more = ids.length > NAMED_MINIONS ? `, and ${ids.length - NAMED_MINIONS} more` : '';
  return `${ids.slice(0, NAMED_MINIONS).join(', ') || 'none'}${more}`;
}

function haltText({ jid, halted_detail = '', changed, spared }: RolloutStatus): string {
  return [
    `The rollout has halted: ${shown(halted_detail)}`,
    `Changed: ${listOf(changed)}`,
    `Spared: ${listOf(spared)}`,
    `For all of it, see: salt-run batch.status ${jid}`,
  ].join('\n');
}

/** Explains why minions without a result do not count as failures. */
export function restartNotice({ verdicts, status }: RunResult): string | undefined {
  const cutShort = verdicts.filter(
    ({ id, outcome }) => ['interrupted', 'lost'].includes(outcome) && status?.failures.has(id) === false,
  );
  if (cutShort.length === 0) return undefined;
  return `Restarted as expected, and came back, but without the job's result: ${listOf(cutShort.map(({ id }) => id))}`;
}

function stillRunningText(jid: string): string {
  return `The master goes on with the rollout.\nTo follow it: salt-run jobs.follow ${jid}\nTo stop it:   salt-run batch.stop ${jid}`;
}

/** Why the exit code is not 0, in as many messages as it takes. */
export function problemsOf(result: RunResult): string[] {
  const { jid, isRollout, status } = result;
  const ofRollout = status ? status.halted && haltText(status) : isRollout && stillRunningText(jid);
  return [complaint(tallyOf(result)), ofRollout].filter((problem) => typeof problem === 'string');
}
