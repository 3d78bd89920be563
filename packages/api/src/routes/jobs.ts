import { jobId, minionId, OUTCOMES, type StoredJob } from '@muster/protocol';
import { compareText, type Plain, type Schema, t } from '@muster/values';
import { wouldPass } from '../commands/enabled.ts';
import { rerunOf, runnerRerunOf } from '../commands/rerun.ts';
import type { ApiParts } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { authoriseStop, maySteer } from '../jobs/control.ts';
import { ownCallOf } from '../jobs/own.ts';
import { forReal, pretenceOf, withMarkedKeywords } from '../jobs/pretence.ts';
import { JOB_KINDS, NO_KEY, searchJobs, tallied } from '../jobs/search.ts';
import { followedBy, summaryOf } from '../jobs/summary.ts';
import { existingJob, type JobView } from '../jobs/visible.ts';
import { limit } from './paging.ts';

const MAX_FILTER_LENGTH = 1000;
const FIRST_FAILURES = 10;

const filterText = t.text.refined(`text of up to ${MAX_FILTER_LENGTH} characters`, (text) =>
  text.length <= MAX_FILTER_LENGTH ? text : undefined,
);

function someOf<const Name extends string>(choices: readonly Name[]): Schema<Name[]> {
  return t.text.refined(`some of ${choices.join(', ')}`, (text) => {
    const names = text.split(',').map((name) => name.trim() as Name);
    return names.every((name) => choices.includes(name)) ? names : undefined;
  });
}

const search = {
  before: jobId.optional().about('The `next` of the page before.'),
  limit,
  minion: minionId.optional().about('Only jobs for this minion.'),
  minions: filterText.optional().about('Only jobs for minions that match this glob, in any case.'),
  fun: t.text.default('*').about('A glob for the function.'),
  find: filterText.optional().about("Words that must all occur in the job's id, command, target or user, in any case."),
  outcome: someOf([...OUTCOMES, NO_KEY])
    .optional()
    .about('Only jobs with one of these outcomes on a chosen minion.'),
  kind: someOf(JOB_KINDS).optional().about('Only plans, or only rollouts and the jobs that apply a plan.'),
};

/** The fields that would start the job again, as it was and, for a dry run, for real. */
function repeatsOf({ job, outcomes }: JobView, parts: ApiParts): Record<string, Plain> {
  const own = ownCallOf(job);
  const { functions } = own ? parts.runners : parts.catalogue;
  const pretends = pretenceOf(job, parts) !== undefined;
  const repeat =
    own?.kind === 'runner'
      ? runnerRerunOf(own.call, functions)
      : rerunOf(pretends ? withMarkedKeywords(job, functions) : job, [...outcomes.keys()], functions);
  if (!('rerun' in repeat) || !pretends) return repeat;
  return { ...repeat, for_real: { ...repeat.rerun, ...forReal(repeat.rerun, functions) } };
}

export const jobRoutes: Route[] = [
  route(
    {
      method: 'GET',
      path: '/muster/jobs',
      summary: 'List jobs, newest first, with counts of their outcomes.',
      query: search,
    },
    async ({ parts, query }, { caller }) => {
      // Each visit to a running job's page makes one of these.
      const namesFollowing = query.fun !== '*' || /follow|saltutil/i.test(query.find ?? '');
      const leavesOut = (job: StoredJob): boolean => !namesFollowing && followedBy(job) !== undefined;
      const { jobs, next } = await searchJobs(parts, caller.rights, { ...query, leavesOut });
      return { jobs: jobs.map((each) => ({ ...summaryOf(each, parts), counts: each.counts })), next };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/jobs/:jid',
      summary: "Give a page of a job's outcomes. With `cursor`, wait for those that change after it.",
      query: { jid: jobId, cursor: t.text.optional(), minion: search.minion },
    },
    async ({ parts, query: { jid, cursor, minion } }, { caller }) => {
      const view = await existingJob(parts, caller.rights, jid);
      const { job, reach } = view;
      const page = await parts.master.call('jobs.read', { jid, cursor, masked: !caller.rights.owns(job) });
      const keyless = cursor === undefined ? (job.missing ?? []).map((id) => ({ id, outcome: NO_KEY })) : [];
      // The rollout may have gone on during the wait.
      const { rollout_state } = job.rollout && cursor ? await parts.master.call('jobs.count', { jid }) : view;
      return {
        job: {
          ...summaryOf({ job, rollout_state }, parts),
          ...repeatsOf(view, parts),
          counts: tallied([...view.outcomes.values(), ...(job.missing ?? []).map(() => NO_KEY)]),
          can_stop: (await wouldPass(caller, (asker) => authoriseStop(parts, asker, view))) || undefined,
          can_steer: (job.rollout && maySteer(parts, caller, job)) || undefined,
        },
        ...page,
        outcomes: [...keyless, ...page.outcomes].filter(({ id }) => reach.has(id) && (minion ?? id) === id),
      };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/jobs/:jid/failures',
      summary: `Give the outcomes of the first ${FIRST_FAILURES} minions on which a job has failed, without the pages before them.`,
      query: { jid: jobId },
    },
    async ({ parts, query: { jid } }, { caller: { rights } }) => {
      const { job, outcomes } = await existingJob(parts, rights, jid);
      const ids = [...outcomes].flatMap(([id, outcome]) => (outcome === 'failed' ? [id] : [])).sort(compareText);
      const read = (id: string) => parts.master.call('jobs.outcome', { jid, id, masked: !rights.owns(job) });
      return {
        outcomes: (await Promise.all(ids.slice(0, FIRST_FAILURES).map(read))).flatMap(({ found }) => found ?? []),
      };
    },
  ),
];
