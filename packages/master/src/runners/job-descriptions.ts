import { funAndArg, type JobResult } from '@muster/protocol';
import { type Dict, dict, type Schema, t } from '@muster/values';
import type { JobRecord, Store } from '../store/store.ts';

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Salt's `StartTime`, such as `2026, Mar 04 05:06:07.000008`. */
function startTime(jid: string): string {
  const month = MONTHS[Number(jid.slice(4, 6)) - 1];
  return jid.replace(/^(\d{4})\d\d(\d\d)(\d\d)(\d\d)(\d\d)/, `$1, ${month} $2 $3:$4:$5.`);
}

/** A time that a person typed, or a `StartTime`, as the job id of that moment. Without a zone it is UTC. */
export const moment: Schema<string> = t.text.refined('a time such as "2026-03-04 05:06"', (text) => {
  const hasZone = /(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const ms = Date.parse(hasZone ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`);
  return Number.isNaN(ms) ? undefined : `${new Date(ms).toISOString().replace(/\D/g, '')}000`;
});

export function describeJob(job: JobRecord): Dict {
  const { fun, arg } = funAndArg(job);
  const { tgt, tgt_type, user, jid } = job;
  return dict({
    Function: fun,
    Arguments: arg,
    Target: tgt,
    'Target-type': tgt_type,
    User: user,
    StartTime: startTime(jid),
  });
}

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
