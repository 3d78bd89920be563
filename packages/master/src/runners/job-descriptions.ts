import { describeJob, type JobResult } from '@muster/protocol';
import { type Dict, dict, type Schema, t } from '@muster/values';
import type { JobRecord, Store } from '../store/store.ts';

/** A time that a person typed, or a `StartTime`, as the job id of that moment. Without a zone it is UTC. */
export const moment: Schema<string> = t.text.refined('a time such as "2026-03-04 05:06"', (text) => {
  const hasZone = /(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const ms = Date.parse(hasZone ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`);
  return Number.isNaN(ms) ? undefined : `${new Date(ms).toISOString().replace(/\D/g, '')}000`;
});

export async function resultsOf(store: Store, jid: string): Promise<Map<string, JobResult>> {
  const results = new Map<string, JobResult>();
  for (let page = await store.outcomesAfter(jid, undefined); ; page = await store.outcomesAfter(jid, page.cursor)) {
    for (const { id, result } of page.outcomes) if (result) results.set(id, result);
    if (!page.more) return results;
  }
}

/** The job with its minions and their results. */
export async function describeWithResults(store: Store, job: JobRecord): Promise<Dict> {
  const results = [...(await resultsOf(store, job.jid))].map(([id, result]): [string, Dict] => [
    id,
    dict({ ...result }),
  ]);
  return describeJob(job)
    .set('Minions', [...(await store.outcomes(job.jid)).keys()])
    .set('Result', new Map(results));
}
