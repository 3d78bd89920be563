// `salt` runs a job on all its minions at once or in batches. Either way the client library reports one verdict for
// each minion: its return, or why there is none. This file passes the verdicts to a display as they come, keeps a
// progress line under them, and collects them for the summary and the exit code.
import {
  type BatchSize,
  type Report,
  type Rollout,
  rollOut,
  tally,
  type Verdict,
  type Work,
  watchJob,
  windowSize,
} from '@muster/client';
import { repr } from '@muster/values';
import { listTarget, type Target } from '../options/target.ts';
import type { Display } from './display.ts';
import { clearProgress, startProgress } from './progress.ts';
import type { Selection } from './selection.ts';

export interface Run {
  readonly client: Rollout['client'];
  readonly work: Work;
  readonly display: Display;
  /** Ends the wait. The job goes on. */
  readonly signal: AbortSignal;
  readonly hidesSilent: boolean;
  readonly showsProgressAtOnce: boolean;
}

/** Shows what `produce` reports, under a progress line, and gives the last verdict on each minion. */
async function collect(
  { display, hidesSilent, showsProgressAtOnce }: Run,
  total: number,
  produce: (report: Report) => Promise<void>,
): Promise<Verdict[]> {
  const verdicts = new Map<string, Verdict>();
  const isShown = ({ result }: Verdict): boolean => result !== undefined || !hidesSilent;
  const progress = startProgress(total, () => tally(verdicts.values()), showsProgressAtOnce);
  try {
    await produce((verdict) => {
      verdicts.set(verdict.id, verdict);
      if (!display.add || !isShown(verdict)) return;
      clearProgress();
      display.add(verdict);
    });
  } finally {
    progress.stop();
    display.finish?.([...verdicts.values()].filter(isShown));
  }
  return [...verdicts.values()];
}

export async function runAtOnce(run: Run, target: Target, announce: (jid: string) => void): Promise<Verdict[]> {
  const job = await run.client.publish({ ...target, ...run.work }, { signal: run.signal });
  announce(job.jid);
  const total = new Set([...job.minions, ...job.missing]).size;
  return collect(run, total, (report) => watchJob(run.client, job, report, run.signal));
}

export function targetOf({ reachable, unreachable }: Selection): Target {
  return listTarget([...reachable, ...unreachable.map(({ id }) => id)]);
}

export interface BatchPlan {
  readonly size: BatchSize;
  readonly waitSeconds: number;
  readonly failhard: boolean;
}

export function runInBatches(
  run: Run,
  { reachable, unreachable }: Selection,
  plan: BatchPlan,
  announce: (line: string) => void,
): Promise<Verdict[]> {
  const { client, work, signal } = run;
  return collect(run, reachable.length + unreachable.length, (report) => {
    const onGroup = (group: readonly string[]): void => {
      clearProgress();
      announce(`\nExecuting run on ${repr([...group])}\n`);
    };
    const size = windowSize(plan.size, reachable.length);
    return rollOut({ ...plan, client, work, minions: reachable, unreachable, size, signal, onGroup }, report);
  });
}
