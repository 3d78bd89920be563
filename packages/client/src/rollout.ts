import { type Batch, runBatch, stopsBatch } from './batch.ts';
import type { Client } from './client.ts';
import type { Report, Verdict } from './verdict.ts';
import { type JobClient, runOnMinions, type Work, watchJob } from './watch.ts';

export interface Rollout extends Omit<Batch, 'run'> {
  readonly client: JobClient & Pick<Client, 'started'>;
  /** With an idempotency key it needs `partOf` too, since the groups of a batch depend on timing. */
  readonly work: Work;
  /** Those of the target that cannot take a job now. */
  readonly unreachable: readonly Verdict[];
  readonly onGroup?: (group: readonly string[]) => void;
}

/**
 * Runs a job as a batch. Under an idempotency key each minion gets a job of its own, so that none runs it twice: a
 * repeat first waits for the jobs that were started, and then goes on with the minions that are left.
 */
export async function rollOut(
  { client, work, unreachable, onGroup, ...batch }: Rollout,
  report: Report,
): Promise<void> {
  const { signal, failhard } = batch;
  const { idempotencyKey, partOf } = work;
  const partFor = partOf && ((id: string) => ({ ...partOf, part: `${partOf.part}/${id}` }));
  const earlier = idempotencyKey !== undefined && partFor ? await client.started(idempotencyKey, partFor('')) : [];
  const reached = new Set(earlier.flatMap(({ minions }) => minions));
  for (const verdict of unreachable) if (!reached.has(verdict.id)) report(verdict);

  let isStopped = false;
  const recall: Report = (verdict) => {
    isStopped ||= stopsBatch(verdict, failhard);
    report(verdict);
  };
  await Promise.all(earlier.map((job) => watchJob(client, job, recall, signal)));

  const run = async (group: readonly string[], settle: Report): Promise<void> => {
    onGroup?.(group);
    if (!partFor) return runOnMinions(client, group, work, settle, signal);
    await Promise.all(group.map((id) => runOnMinions(client, [id], { ...work, partOf: partFor(id) }, settle, signal)));
  };
  const minions = batch.minions.filter((id) => !reached.has(id));
  await runBatch({ ...batch, minions, run, signal: isStopped ? AbortSignal.abort() : signal }, report);
}
