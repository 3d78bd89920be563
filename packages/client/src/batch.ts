import { setImmediate as nextTurn } from 'node:timers/promises';
import { REFUSALS } from '@muster/protocol';
import { type Report, succeeded, type Verdict } from './verdict.ts';

export interface BatchSize {
  readonly amount: number;
  readonly isPercent: boolean;
}

export const BATCH_SIZE_FORMS = 'a count such as 10 or a share such as 25%';

export function readBatchSize(word: string): BatchSize | undefined {
  const amount = Number(word.replace('%', ''));
  const isValid = /^(\d+|\d+(\.\d+)?%|%\d+(\.\d+)?)$/.test(word) && amount > 0;
  return isValid ? { amount, isPercent: word.includes('%') } : undefined;
}

/** A share is rounded down, but never to nobody. */
export function windowSize({ amount, isPercent }: BatchSize, minions: number): number {
  return isPercent ? Math.max(1, Math.floor((amount * minions) / 100)) : amount;
}

export interface Batch {
  readonly minions: readonly string[];
  readonly size: number;
  /** How long a slot stays empty after its minion is done. */
  readonly waitSeconds: number;
  readonly failhard: boolean;
  readonly signal: AbortSignal;
  /** Runs the job on a group, and gives each of its minions a verdict. */
  readonly run: (group: readonly string[], report: Report) => Promise<void>;
}

export function stopsBatch(verdict: Verdict, failhard: boolean): boolean {
  if (verdict.outcome === 'master_gone') return true;
  // A minion that never got the job says nothing about the job.
  const wasSkipped = ['not_connected', 'no_key', ...REFUSALS].includes(verdict.outcome);
  return failhard && !succeeded(verdict) && !wasSkipped;
}

/** A sliding window: each minion that is done frees its slot. After a stop, those under way are still waited for. */
export async function runBatch(
  { minions, size, waitSeconds, failhard, signal, run }: Batch,
  report: Report,
): Promise<void> {
  const waiting = [...minions];
  const underWay = new Set<string>();
  const groups: Promise<void>[] = [];
  const timers: NodeJS.Timeout[] = [];
  const errors: unknown[] = [];
  let freeSlots = size;
  let isStopped = signal.aborted;
  let wake = (): void => {};

  const stop = (): void => {
    isStopped = true;
    wake();
  };
  const freeSlot = (): void => {
    freeSlots += 1;
    wake();
  };
  const settle: Report = (verdict) => {
    report(verdict);
    if (stopsBatch(verdict, failhard)) stop();
    // A late return follows "lost", and must not free a second slot.
    if (!underWay.delete(verdict.id)) return;
    if (waitSeconds > 0) timers.push(setTimeout(freeSlot, waitSeconds * 1000));
    else freeSlot();
  };

  signal.addEventListener('abort', stop);
  while (waiting.length > 0 && !isStopped) {
    const group = waiting.splice(0, freeSlots);
    freeSlots -= group.length;
    for (const id of group) underWay.add(id);
    const woken = new Promise<void>((resolve) => {
      wake = resolve;
    });
    groups.push(
      run(group, settle).catch((error: unknown) => {
        errors.push(error);
        stop();
      }),
    );
    if (waiting.length > 0) await woken;
    // Returns that arrive together free their slots together, and a failure among them is seen first.
    await nextTurn();
  }
  await Promise.all(groups);
  signal.removeEventListener('abort', stop);
  for (const timer of timers) clearTimeout(timer);
  for (const id of waiting) report({ id, outcome: 'not_started' });
  if (errors.length > 0) throw errors[0];
}
