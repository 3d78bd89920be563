import type { Reach } from '@muster/access';
import { describeJob, jobId, type MinionOutcome } from '@muster/protocol';
import { type Dict, dict } from '@muster/values';
import { checkEnabled } from '../commands/enabled.ts';
import type { ApiParts } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { searchJobs } from '../jobs/search.ts';
import { viewJob } from '../jobs/visible.ts';
import { MAX_PAGE } from './paging.ts';

const UNKNOWN_JOB = 'Cannot contact returner or no job with this jid';

async function storedOutcomes(
  { master }: ApiParts,
  jid: string,
  reach: Reach,
  masked: boolean,
): Promise<MinionOutcome[]> {
  const found = new Map<string, MinionOutcome>();
  for (let cursor: string | undefined, more = true; more; ) {
    const page = await master.call('jobs.outcomes', { jid, cursor, masked });
    for (const outcome of page.outcomes) if (reach.has(outcome.id)) found.set(outcome.id, outcome);
    ({ cursor, more } = page);
  }
  return [...found.values()];
}

export const saltJobRoutes: Route[] = [
  route({ method: 'GET', path: '/jobs', summary: 'Describe the stored jobs.' }, async ({ parts }, { caller }) => {
    checkEnabled(parts, 'runner');
    const found: [string, Dict][] = [];
    let before: string | undefined;
    do {
      const page = await searchJobs(parts, caller.rights, { before, limit: MAX_PAGE, fun: '*' });
      for (const { job } of page.jobs) found.push([job.jid, describeJob(job)]);
      before = page.next;
    } while (before);
    return { return: [new Map(found.reverse())] };
  }),
  route(
    { method: 'GET', path: '/jobs/:jid', summary: 'Describe a job, with its returns.', query: { jid: jobId } },
    async ({ parts, query: { jid } }, { caller }) => {
      checkEnabled(parts, 'runner');
      const view = await viewJob(parts, caller.rights, jid);
      // Salt's clients look for this with status 200.
      if (!view) return { info: [{ jid, Error: UNKNOWN_JOB, Result: {} }], return: [{}] };
      const { job, reach, outcomes } = view;
      const results = (await storedOutcomes(parts, jid, reach, !caller.rights.owns(job))).flatMap(({ id, result }) =>
        result ? [{ id, result }] : [],
      );
      const info = new Map([['jid', jid], ...describeJob(job)])
        .set('Minions', [...outcomes.keys()])
        .set('Result', new Map(results.map(({ id, result }) => [id, dict({ ...result })])));
      return { info: [info], return: [new Map(results.map(({ id, result }) => [id, result.return]))] };
    },
  ),
];
