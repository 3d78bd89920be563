import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { jobId, metadataOf, OUTCOMES } from '@muster/protocol';
import {
  type Dict,
  dict,
  equals,
  globMatch,
  type InferFields,
  isDict,
  isList,
  MusterError,
  str,
  t,
  type Value,
} from '@muster/values';
import { mayReadWhole, shownJob } from '../jobs/masking.ts';
import type { Presence } from '../presence/presence.ts';
import type { JobRecord, Store } from '../store/store.ts';
import { globs, type Runner, type RunnerCall, runnerDefiner } from './context.ts';
import { describe, describeWithResults, moment, resultsOf } from './job-descriptions.ts';

export interface JobParts {
  readonly store: Pick<Store, 'job' | 'jobs' | 'jobsBefore' | 'outcomes' | 'outcomesAfter' | 'unsettled'>;
  readonly presence: Pick<Presence, 'isPresent'>;
}

const defineRunner = runnerDefiner<JobParts>();

const jid = t.text.about('The job id.');
const ext_source = t.text.refined('None, since there are no external job caches', () => undefined).optional();
const display_progress = t.boolean.default(false).about('Has no effect.');
const outputter = t.text.optional().about('Has no effect: use --out.');
const unmask = t.boolean.default(false).about('Gives the returns with their secrets, to a caller who may read them.');

const searchParams = {
  search_metadata: t.dict.optional().about('Only jobs whose metadata has one of these keys with its value.'),
  search_function: globs.optional().about('Only jobs whose function matches.'),
  search_target: globs.optional().about('Only jobs whose target, as it was written, matches.'),
  start_time: moment.optional().about('Only jobs from this time on.'),
  end_time: moment.optional().about('Only jobs up to this time.'),
};

const JOBS_PER_PAGE = 200;

function matches(job: JobRecord, functionGlobs: string[] | undefined, targetGlobs: string[] | undefined): boolean {
  const anyMatches = (patterns: string[] | undefined, texts: string[]): boolean =>
    patterns?.some((pattern) => texts.some((text) => globMatch(pattern, text))) ?? true;
  const functions = job.calls.map(({ fun }) => fun);
  const targets = isList(job.tgt) ? job.tgt.map(str) : [str(job.tgt)];
  return anyMatches(functionGlobs, functions) && anyMatches(targetGlobs, targets);
}

/** Compares what listings show, so that a search cannot confirm a guess at a masked value. */
function hasMetadata(job: JobRecord, wanted: Dict | undefined): boolean {
  if (!wanted?.size) return true;
  const metadata = metadataOf(shownJob(job)) ?? null;
  return (
    isDict(metadata) &&
    [...wanted].some(([key, value]) => metadata.has(key) && equals(metadata.get(key) ?? null, value))
  );
}

async function search(store: JobParts['store'], query: InferFields<typeof searchParams>): Promise<Dict> {
  const found: Dict = new Map();
  for await (const job of store.jobs({ from: query.start_time, to: query.end_time })) {
    if (matches(job, query.search_function, query.search_target) && hasMetadata(job, query.search_metadata))
      found.set(job.jid, describe(job));
  }
  return found;
}

/** Oldest first. It reads back from the newest job, so the cost does not grow with the store. */
async function latest(
  store: JobParts['store'],
  count: number,
  isWanted: (job: JobRecord) => boolean,
): Promise<JobRecord[]> {
  const found: JobRecord[] = [];
  for (let before: string | undefined; found.length < count; await yieldToLoop()) {
    const page = await store.jobsBefore(before, JOBS_PER_PAGE);
    if (page.length === 0) break;
    found.push(...page.filter(isWanted).slice(0, count - found.length));
    before = page.at(-1)?.jid;
  }
  return found.reverse();
}

async function existingJob(store: JobParts['store'], id: string): Promise<JobRecord> {
  const job = await store.job(jobId.readAt('jid', id));
  if (!job) throw new MusterError('NO_SUCH_JOB', `There is no job ${id}. It may have expired.`);
  return job;
}

async function printJob(context: JobParts & RunnerCall, job: JobRecord, isUnmasked: boolean): Promise<Dict> {
  return dict({ [job.jid]: await describeWithResults(context, job, isUnmasked) });
}

export const jobRunners: Runner<JobParts>[] = [
  defineRunner({
    name: 'jobs.list_jobs',
    summary: 'Describe the stored jobs.',
    example: "search_function='state.*'",
    params: { ext_source, outputter },
    options: { ...searchParams, display_progress },
    run: (query, { store }) => search(store, query),
  }),
  defineRunner({
    name: 'jobs.list_jobs_filter',
    summary: 'Describe the latest jobs, oldest first.',
    params: {
      count: t.int.about('How many.'),
      filter_find_job: t.boolean.default(true).about('Leave out saltutil.find_job.'),
      ext_source,
      outputter,
      display_progress,
    },
    async run({ count, filter_find_job }, { store }) {
      const jobs = await latest(store, count, (job) => !filter_find_job || job.calls[0]?.fun !== 'saltutil.find_job');
      return jobs.map((job) => describe(job).set('JID', job.jid));
    },
  }),
  defineRunner({
    name: 'jobs.list_job',
    summary: 'Describe a job, with its minions and their results.',
    params: { jid, ext_source, display_progress },
    options: { unmask },
    async run(args, context) {
      const job = await existingJob(context.store, args.jid);
      return new Map([['jid', args.jid], ...(await describeWithResults(context, job, args.unmask))]);
    },
  }),
  defineRunner({
    name: 'jobs.print_job',
    summary: 'Describe a job and its results under its id.',
    params: { jid, ext_source },
    options: { unmask },
    run: async (args, context) => printJob(context, await existingJob(context.store, args.jid), args.unmask),
  }),
  defineRunner({
    name: 'jobs.last_run',
    summary: 'Describe the latest matching job and its results. False if there is none.',
    params: { ext_source, outputter },
    options: {
      metadata: searchParams.search_metadata,
      function: searchParams.search_function,
      target: searchParams.search_target,
      display_progress,
      unmask,
    },
    async run(args, context) {
      // Otherwise the answer would be this very call.
      const isOther = ({ calls }: JobRecord): boolean => calls[0]?.fun !== 'runner.jobs.last_run';
      const [job] = await latest(
        context.store,
        1,
        (each) => isOther(each) && matches(each, args.function, args.target) && hasMetadata(each, args.metadata),
      );
      return job ? printJob(context, job, args.unmask) : false;
    },
  }),
  defineRunner({
    name: 'jobs.lookup_jid',
    summary: "Give each minion's return for a job. Secrets in it are masked for anyone but the job's starter.",
    example: '20260304050607000008',
    params: {
      jid,
      ext_source,
      returned: t.boolean.default(true).about('Include the minions that returned.'),
      missing: t.boolean.default(false).about('Include the minions that did not.'),
      display_progress,
    },
    options: {
      unmask: t.boolean
        .optional()
        .about("On the master's machine, True gives anyone's returns whole. False masks one's own."),
    },
    async run({ jid: id, returned, missing, unmask: asked }, context) {
      const { store, setOutputter } = context;
      const job = await store.job(id);
      const isWhole = job !== undefined && asked !== false && mayReadWhole(job, context, asked ?? false);
      const results = await resultsOf(context, id, isWhole);
      const answer: Dict = new Map();
      for (const minion of (await store.outcomes(id)).keys()) {
        const result = results.get(minion);
        if (result ? returned : missing) answer.set(minion, result ? result.return : 'Minion did not return');
        if (result?.out) setOutputter(result.out);
      }
      return answer;
    },
  }),
  defineRunner({
    name: 'jobs.exit_success',
    summary: 'Say for each targeted minion whether it returned without an error.',
    params: { jid, ext_source },
    run: async (args, { store }) =>
      new Map([...(await store.outcomes(args.jid))].map(([id, outcome]) => [id, outcome === 'returned'])),
  }),
  defineRunner({
    name: 'jobs.outcomes',
    summary: `Name what became of a job on each targeted minion, as one of: ${OUTCOMES.join(', ')}.`,
    example: '20260304050607000008',
    params: { jid },
    run: async (args, { store }) => store.outcomes((await existingJob(store, args.jid)).jid),
  }),
  defineRunner({
    name: 'jobs.follow',
    summary: "Join a running job: print each minion's lines from the beginning, and then as they come.",
    example: '20250101120000123456',
    params: { jid },
    run() {
      throw new MusterError('NOT_SUPPORTED', 'jobs.follow prints as it goes: run it with salt-run');
    },
  }),
  defineRunner({
    name: 'jobs.active',
    summary: 'Describe the jobs that are running, with where they run and who has returned.',
    params: { display_progress },
    async run(_args, { store, presence }) {
      const running = new Map<string, Value[]>();
      for (const { jid: id, id: minion, outcome, pid } of await store.unsettled()) {
        if (outcome !== 'running' || !presence.isPresent(minion)) continue;
        const places = running.get(id) ?? [];
        running.set(id, places);
        places.push(new Map([[minion, pid ?? null]]));
      }
      const active: Dict = new Map();
      for (const [id, places] of running) {
        const outcomes = [...(await store.outcomes(id))];
        const returned = outcomes.filter(([, outcome]) => ['returned', 'failed', 'interrupted'].includes(outcome));
        const job = await store.job(id);
        if (!job) continue;
        const description = describe(job);
        active.set(
          id,
          description.set('Running', places).set(
            'Returned',
            returned.map(([minion]) => minion),
          ),
        );
      }
      return active;
    },
  }),
];
