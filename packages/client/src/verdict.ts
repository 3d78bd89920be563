import type { JobResult, Outcome } from '@muster/protocol';

/** The master's outcomes, and those that only the command knows about. */
export type Ending = Outcome | 'no_key' | 'master_gone';

/** The last word on one minion. A late return is the only thing that replaces one. */
export interface Verdict {
  readonly id: string;
  readonly outcome: Ending;
  readonly result?: JobResult;
  readonly jid?: string;
}

export type Report = (verdict: Verdict) => void;

const SILENCES: Partial<Record<Ending, { label: string; mayStillReturn: boolean }>> = {
  not_connected: { label: 'Not connected', mayStillReturn: false },
  not_delivered: { label: 'Not delivered', mayStillReturn: false },
  held: { label: 'Held until it connects', mayStillReturn: true },
  expired: { label: 'Expired before it connected', mayStillReturn: false },
  undecided: { label: 'Not run: the grains or pillar that the target needs are unknown', mayStillReturn: false },
  not_matched: { label: 'Not run: its own grains or pillar contradict the target', mayStillReturn: false },
  no_key: { label: 'No accepted key', mayStillReturn: false },
  not_started: { label: 'Not started', mayStillReturn: false },
  lost: { label: 'Lost during the job', mayStillReturn: true },
  waiting: { label: 'Still waiting for its turn', mayStillReturn: true },
  queued: { label: 'Still queued', mayStillReturn: true },
  running: { label: 'Still running', mayStillReturn: true },
  master_gone: { label: 'Master unavailable', mayStillReturn: true },
};

/** What stands in for the return of a minion that has none. */
export function describeSilence({ outcome, jid }: Verdict): string {
  const { label, mayStillReturn } = SILENCES[outcome] ?? { label: 'No response', mayStillReturn: true };
  const hint = mayStillReturn && jid ? `\nIf it returns later, see: salt-run jobs.lookup_jid ${jid}` : '';
  return `Minion did not return. [${label}]${hint}`;
}

export function succeeded({ outcome }: Verdict): boolean {
  return outcome === 'returned';
}

export interface Tally {
  readonly returned: string[];
  /** Those of `returned` that reported a failure. */
  readonly failed: string[];
  readonly silent: string[];
}

export function tally(verdicts: Iterable<Verdict>): Tally {
  const counts: Tally = { returned: [], failed: [], silent: [] };
  for (const verdict of verdicts) {
    counts[verdict.result ? 'returned' : 'silent'].push(verdict.id);
    if (verdict.result && !succeeded(verdict)) counts.failed.push(verdict.id);
  }
  return counts;
}
