import { isOpen, type ReturnerChoice } from '@muster/protocol';
import { codeOf, type Dict, type Value } from '@muster/values';
import type { Client, PublishedJob } from './client.ts';
import { isOutage } from './connection.ts';
import type { JobRequest } from './requests.ts';
import type { Ending, Report } from './verdict.ts';

export type JobClient = Pick<Client, 'publish' | 'follow'>;
/** A job without its target. */
export type Work = Pick<
  JobRequest,
  'calls' | 'multi' | 'plan' | 'timeout' | 'deliverWithin' | 'idempotencyKey' | 'partOf'
> &
  ReturnerChoice & {
    readonly metadata?: Dict | undefined;
    readonly within?: { tgt: Value; tgt_type: string; delimiter?: string }[];
  };

/** Gives every minion of a job a verdict, also when the wait is cut short or the master goes away. */
export async function watchJob(
  client: Pick<JobClient, 'follow'>,
  job: PublishedJob,
  report: Report,
  signal: AbortSignal,
): Promise<void> {
  const { jid } = job;
  const missing = new Set(job.missing);
  for (const id of missing) report({ id, outcome: 'no_key', jid });
  const open = new Map<string, Ending>(job.minions.filter((id) => !missing.has(id)).map((id) => [id, 'sent']));
  try {
    for await (const { id, outcome, result } of client.follow(jid, { signal })) {
      if (missing.has(id)) continue;
      if (isOpen(outcome)) {
        open.set(id, outcome);
      } else {
        open.delete(id);
        report({ id, outcome, result, jid });
      }
    }
  } catch (error) {
    if (!isOutage(error)) throw error;
    for (const id of open.keys()) open.set(id, 'master_gone');
  }
  for (const [id, outcome] of open) report({ id, outcome, jid });
}

const ENDING_BY_ERROR: Record<string, Ending> = {
  NO_MATCH: 'no_key',
  MASTER_UNAVAILABLE: 'master_gone',
  STORE_UNAVAILABLE: 'master_gone',
};

/** Runs one of several jobs on minions that were chosen earlier, whose keys or master may have gone since. */
export async function runOnMinions(
  client: JobClient,
  ids: readonly string[],
  work: Work,
  report: Report,
  signal: AbortSignal,
): Promise<void> {
  let job: PublishedJob;
  try {
    job = await client.publish({ tgt: ids, tgt_type: 'list', ...work }, { signal });
  } catch (error) {
    const outcome = ENDING_BY_ERROR[codeOf(error) ?? ''];
    if (!outcome) throw error;
    for (const id of ids) report({ id, outcome });
    return;
  }
  await watchJob(client, job, report, signal);
}
