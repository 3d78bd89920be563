import { describeJob, type JobResult } from '@muster/protocol';
import { type Dict, dict, type Schema, t } from '@muster/values';
import { mayReadWhole, shownJob, shownOutcome } from '../jobs/masking.ts';
import type { JobRecord, Store } from '../store/store.ts';
import type { RunnerCall } from './context.ts';

type Reading = RunnerCall & { readonly store: Pick<Store, 'outcomes' | 'outcomesAfter'> };

/** A time that a person typed, or a `StartTime`, in milliseconds since 1970. Without a zone it is UTC. */
export const instant: Schema<number> = t.text.refined('a time such as "2026-03-04 05:06"', (text) => {
  const hasZone = /(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const ms = Date.parse(hasZone ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`);
  return Number.isNaN(ms) ? undefined : ms;
});

/** The same as the job id of that moment. */
export const moment: Schema<string> = instant.refined(
  instant.traits.expects,
  (ms) => `${new Date(ms).toISOString().replace(/\D/g, '')}000`,
);

/** A job under Salt's names, with its secret arguments hidden. */
export function describe(job: JobRecord): Dict {
  return describeJob(shownJob(job));
}

/** Each minion's result. A whole return that holds secrets is hidden again in the events of the runner that reads it. */
export async function resultsOf(
  { store, secrets }: Reading,
  jid: string,
  isWhole: boolean,
): Promise<Map<string, JobResult>> {
  const results = new Map<string, JobResult>();
  for (let page = await store.outcomesAfter(jid, undefined); ; page = await store.outcomesAfter(jid, page.cursor)) {
    for (const stored of page.outcomes) {
      const { id, result } = shownOutcome(stored, !isWhole);
      if (result) results.set(id, result);
      if (result && stored.masked !== undefined) secrets.showAs(result.return, stored.masked);
    }
    if (!page.more) return results;
  }
}

/** The job with its minions and their results, which are masked unless the caller asks for them whole and may. */
export async function describeWithResults(context: Reading, job: JobRecord, unmask: boolean): Promise<Dict> {
  const results = await resultsOf(context, job.jid, unmask && mayReadWhole(job, context, unmask));
  return describe(job)
    .set('Minions', [...(await context.store.outcomes(job.jid)).keys()])
    .set('Result', new Map([...results].map(([id, result]) => [id, dict({ ...result })])));
}
