import type { Reach, Rights } from '@muster/access';
import { visibleTarget } from '@muster/access';
import type { PublishedJob } from '@muster/client';
import { splitWords } from '@muster/host';
import {
  describeJob,
  funAndArg,
  jobId,
  type MinionOutcome,
  minionId,
  type Outcome,
  type StoredJob,
  withTest,
} from '@muster/protocol';
import { codeOf, type Dict, dict, MusterError, type Plain, readWords, str, t } from '@muster/values';
import { commandLineOf } from '../commands/command-line.ts';
import { idempotencyOf, repeatable } from '../commands/idempotency.ts';
import { chunksOf, TARGET, targetOf } from '../commands/lowstate.ts';
import { allowedJob, publishJob } from '../commands/minions.ts';
import { rerunOf } from '../commands/rerun.ts';
import { ROLLOUT, rolloutOf } from '../commands/rollout.ts';
import { checkEnabled } from '../commands/run.ts';
import { selectionOf } from '../commands/selection.ts';
import { orText } from '../commands/text.ts';
import type { ApiParts, Caller } from '../context.ts';
import { hasDryRun } from '../dry-run.ts';
import { type Exchange, type Route, route } from '../http/route.ts';

const MAX_PAGE = 500;
const UNKNOWN_JOB = 'Cannot contact returner or no job with this jid';

export const limit = orText(
  t.int.refined(`a whole number from 1 to ${MAX_PAGE}`, (value) =>
    value >= 1 && value <= MAX_PAGE ? value : undefined,
  ),
)
  .default(50)
  .about('The most entries to give.');

interface JobView {
  readonly job: StoredJob;
  readonly reach: Reach;
  readonly outcomes: Map<string, Outcome>;
}

/** No access list is applied to it. */
export function findJob({ master }: ApiParts, jid: string): Promise<{ job: StoredJob; outcomes: Dict } | undefined> {
  return master.call('jobs.get', { jid }).catch((error: unknown) => {
    if (codeOf(error) !== 'NO_SUCH_JOB') throw error;
    return undefined;
  });
}

/** A job as far as it shows to this user. One that does not show at all does not exist. */
async function viewJob(parts: ApiParts, rights: Rights, jid: string): Promise<JobView | undefined> {
  const stored = await findJob(parts, jid);
  if (!stored) return undefined;
  const { job, outcomes: all } = stored;
  const reach = await rights.viewOf(job);
  const outcomes = new Map([...(all as Map<string, Outcome>)].filter(([id]) => reach.has(id)));
  const target = visibleTarget(job, [...all.keys()].map(str), reach);
  const missing = job.missing?.filter(reach.has);
  return outcomes.size > 0 ? { job: { ...job, ...target, missing }, reach, outcomes } : undefined;
}

async function existingJob(parts: ApiParts, rights: Rights, jid: string): Promise<JobView> {
  const view = await viewJob(parts, rights, jid);
  if (!view) throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
  return view;
}

interface Search {
  readonly before?: string;
  readonly limit: number;
  readonly minion?: string;
  readonly fun: string;
}

async function listJobs(
  parts: ApiParts,
  rights: Rights,
  search: Search,
): Promise<{ jobs: { job: StoredJob; counts: Dict }[]; next?: string }> {
  const { jobs, next } = await parts.master.call('jobs.list', search);
  const visible = [];
  for (const entry of jobs) {
    const reach = await rights.viewOf(entry.job);
    if (reach.isAll) visible.push(entry);
    if (reach.isAll || (search.minion !== undefined && !reach.has(search.minion))) continue;
    const view = await viewJob(parts, rights, entry.job.jid);
    const counts = new Map<string, number>();
    for (const outcome of view?.outcomes.values() ?? []) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    if (view) visible.push({ job: view.job, counts: search.minion === undefined ? counts : entry.counts });
  }
  return { jobs: visible, next };
}

function summaryOf(job: StoredJob): Record<string, Plain | undefined> {
  const { jid, calls, tgt, tgt_type, delimiter, missing = [], user, schedule, plan, applies_plan } = job;
  const args = calls.map((call) => commandLineOf(call).text).join(' , ');
  return {
    jid,
    ...funAndArg(job),
    args,
    tgt,
    tgt_type,
    delimiter,
    missing,
    user,
    schedule,
    plan,
    applies_plan,
    rollout: job.rollout && true,
  };
}

/** The ids of a list target that had no accepted key count as an outcome, as they do in `salt`. */
function keylessOf({ missing = [] }: StoredJob): { id: string; outcome: 'no_key' }[] {
  return missing.map((id) => ({ id, outcome: 'no_key' }));
}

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
      const page = await listJobs(parts, caller.rights, { before, limit: MAX_PAGE, fun: '*' });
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

const search = {
  before: jobId.optional().about('The `next` of the page before.'),
  limit,
  minion: minionId.optional().about('Only jobs for this minion.'),
  fun: t.text.default('*').about('A glob for the function.'),
};

const commandLine = {
  ...TARGET,
  fun: t.text.about('The function.'),
  args: t.text.default('').about('Its arguments, as they would be typed after `salt`.'),
  test: orText(t.boolean).default(false).about('Add `test=True`. Only the state functions take it.'),
  plan: orText(t.boolean).default(false).about('Make it a dry run that `/muster/plans/JID/apply` can carry out.'),
  ...ROLLOUT,
  selection: t.text.optional().about('From `/muster/target`. The job is refused if the target selects others by now.'),
};

async function startJob({ parts, body, request, signal }: Exchange<unknown>, caller: Caller): Promise<PublishedJob> {
  checkEnabled(parts, 'local_async');
  const [fields = dict()] = chunksOf(body);
  const { selection, plan, ...given } = t.record(commandLine).read(fields);
  const rollout = rolloutOf(fields);
  if (given.test && !hasDryRun(given.fun)) throw new MusterError('INVALID_VALUE', `${given.fun} has no dry run`);
  const words = [...splitWords(given.args), ...(given.test ? ['test=True'] : [])];
  const target = targetOf(given);
  const once = idempotencyOf(request, [
    { ...target },
    given.fun,
    words,
    ...(plan || rollout ? [plan, rollout ?? null] : []),
  ])(0);
  const call = { fun: given.fun, arg: readWords(words), words };
  const work = { calls: [plan ? withTest(call) : call], multi: false, plan, rollout, ...once };
  const allowed = await allowedJob(caller, target, work);
  if (selection !== undefined && selection !== selectionOf(allowed.minions)) {
    // The job itself may be what changed the fleet, and a repeat must still find it.
    const [earlier] =
      once.idempotencyKey && once.partOf ? await caller.client.started(once.idempotencyKey, once.partOf) : [];
    if (earlier) return earlier;
    throw new MusterError('TARGET_CHANGED', 'The target now selects other minions than its preview did. Nothing ran.');
  }
  const job = await publishJob(parts, caller, allowed, signal);
  if (!job) throw new MusterError('INVALID_TARGET', 'No minions matched the target');
  return job;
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
      const { jobs, next } = await listJobs(parts, caller.rights, query);
      const entries = jobs.map(({ job, counts }) => {
        const keyless = query.minion === undefined ? keylessOf(job).length : 0;
        return { ...summaryOf(job), counts: keyless > 0 ? new Map(counts).set('no_key', keyless) : counts };
      });
      return { jobs: entries, next };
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
      const { job, reach, outcomes: all } = await existingJob(parts, caller.rights, jid);
      const page = await parts.master.call('jobs.read', { jid, cursor, masked: !caller.rights.owns(job) });
      const outcomes = [...(cursor === undefined ? keylessOf(job) : []), ...page.outcomes].filter(
        ({ id }) => reach.has(id) && (minion ?? id) === id,
      );
      return {
        job: { ...summaryOf(job), ...rerunOf(job, [...all.keys()], parts.catalogue.functions) },
        ...page,
        outcomes,
      };
    },
  ),
  repeatable(
    route(
      { method: 'POST', path: '/muster/jobs', summary: 'Start a job from a command line.', body: commandLine },
      async (exchange, { caller }) => {
        const job = await startJob(exchange, caller);
        exchange.reply.code(202);
        return { ...job };
      },
    ),
  ),
];
