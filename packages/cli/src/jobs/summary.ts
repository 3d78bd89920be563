import type { Tally } from '@muster/client';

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
