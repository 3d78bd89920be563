// The master runs a job on all its minions at once, or as a rollout. Either way the client library reports one verdict
// for each minion: its return, or why there is none. This file passes the verdicts to a display as they come, keeps a
// progress line under them, and collects them for the summary and the exit code.
import {
  type Client,
  type JobClient,
  type PublishedJob,
  type Report,
  type RolloutStatus,
  type RolloutWatch,
  succeeded,
  tally,
  type Verdict,
  watchJob,
  watchRollout,
} from '@muster/client';
import { repr } from '@muster/values';
import type { Display } from './display.ts';
import { clearProgress, startProgress } from './progress.ts';

/** Starts the job, with what the watcher needs of it. */
export type Start = (extras: { readonly follow?: boolean; readonly progress?: boolean }) => Promise<PublishedJob>;

/** Follows a job, and may show more of it than its outcomes. */
export interface Watcher extends Pick<JobClient, 'follow'> {
  start(start: Start): Promise<PublishedJob>;
}

export interface Run {
  readonly client: Client;
  readonly watcher: Pick<Watcher, 'follow'>;
  readonly display: Display;
  /** Ends the wait. The job goes on. */
  readonly signal: AbortSignal;
  readonly hidesSilent: boolean;
  readonly showsProgress: 'at once' | 'in time' | 'never';
}

export interface RunResult {
  readonly jid: string;
  /** The last one on each minion. */
  readonly verdicts: readonly Verdict[];
  readonly isRollout: boolean;
  /** Of a rollout that was followed to its end. */
  readonly status?: RolloutStatus | undefined;
}

function rolloutWatch(run: Run, report: Report, announce: ((line: string) => void) | undefined): RolloutWatch {
  const { client, watcher, signal } = run;
  const onGroup = (group: readonly string[]): void => {
    clearProgress();
    announce?.(`\nExecuting run on ${repr([...group])}\n`);
  };
  return {
    client: {
      follow: (jid, options) => watcher.follow(jid, options),
      rolloutStatus: (jid, options) => client.rolloutStatus(jid, options),
      rolloutTurns: (...asked) => client.rolloutTurns(...asked),
    },
    report,
    onGroup: announce && onGroup,
    signal,
  };
}

function afterItsGate(verdict: Verdict, status: RolloutStatus | undefined): Verdict {
  return succeeded(verdict) && status?.failures.has(verdict.id) ? { ...verdict, outcome: 'failed' } : verdict;
}

/** `rollout.announce` is given a line for each group of minions that starts. */
export async function watchRun(
  run: Run,
  job: PublishedJob,
  rollout?: { readonly announce: ((line: string) => void) | undefined },
): Promise<RunResult> {
  const { watcher, display, signal, hidesSilent, showsProgress } = run;
  const verdicts = new Map<string, Verdict>();
  const isShown = ({ result }: Verdict): boolean => result !== undefined || !hidesSilent;
  const report: Report = (verdict) => {
    verdicts.set(verdict.id, verdict);
    if (!display.add || !isShown(verdict)) return;
    clearProgress();
    display.add(verdict);
  };
  const total = new Set([...job.minions, ...job.missing]).size;
  const progress =
    showsProgress === 'never'
      ? undefined
      : startProgress(total, () => tally(verdicts.values()), showsProgress === 'at once');
  let status: RolloutStatus | undefined;
  try {
    if (rollout) status = await watchRollout(job, rolloutWatch(run, report, rollout.announce));
    else await watchJob(watcher, job, report, signal);
  } finally {
    progress?.stop();
    display.finish?.([...verdicts.values()].filter(isShown).map((verdict) => afterItsGate(verdict, status)));
  }
  return { jid: job.jid, verdicts: [...verdicts.values()], isRollout: rollout !== undefined, status };
}
