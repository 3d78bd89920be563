import { type controlMethods, type Handlers, type ResultOf, returnerChoice } from '@muster/protocol';
import { compareText, MusterError, type Plain } from '@muster/values';
import type { MasterKeys } from '../keys/master-keys.ts';
import type { Rollouts } from '../rollouts/rollouts.ts';
import { type Answer, answerOf, type OwnJob, type OwnJobs, type OwnKind } from '../runners/runner-jobs.ts';
import type { Store } from '../store/store.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { JobRequest } from './drafting.ts';
import { type Claim, Idempotency } from './idempotency.ts';
import type { JobLedger } from './ledger.ts';
import { type PlanParts, readPlan } from './plans.ts';

export interface StartingParts extends PlanParts {
  readonly rollouts: Pick<Rollouts, 'start'>;
  readonly store: Pick<Store, 'job' | 'outcomes' | 'claimedJobs'>;
  readonly ledger: Pick<JobLedger, 'follow'>;
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly masterKeys: Pick<MasterKeys, 'chain'>;
}

type Starting = Pick<
  typeof controlMethods,
  'jobs.publish' | 'rollouts.start' | 'plans.apply' | 'jobs.started' | 'runners.run' | 'wheel.run'
>;
type Published = ResultOf<Starting['jobs.publish']>;

/** What `jobs.publish` answered for a stored job. */
async function recallPublished({ store }: StartingParts, jid: string): Promise<Published> {
  const outcomes = await store.outcomes(jid);
  const job = await store.job(jid);
  if (!job) throw new MusterError('NO_SUCH_JOB', `This idempotency key started the job ${jid}, which has expired`);
  return { jid, minions: [...outcomes.keys()].sort(compareText), missing: job.missing ?? [] };
}

/** Waits for the end of a runner that an earlier request started, perhaps at another master. */
async function recallAnswer({ ledger }: StartingParts, jid: string, closed: AbortSignal): Promise<Answer> {
  for await (const outcomes of ledger.follow(jid, closed)) {
    const stored = outcomes.find(({ result }) => result);
    if (stored?.result) return answerOf(jid, { ...stored.result, masked: stored.masked });
  }
  throw new MusterError('ANSWER_NOT_KEPT', `This idempotency key started the job ${jid}, which ended without a result`);
}

/**
 * What a repeat must have in common with the first request, besides its target and its calls. That leaves out `among` and
 * `progress`, which callers derive from the fleet of the moment, and `follow`, which changes nothing.
 */
function mannerOf(request: Omit<JobRequest, 'tgt' | 'tgt_type' | 'delimiter' | 'calls' | 'multi'>): Plain[] {
  const { timeout = null, deliver_within = 0, metadata, plan, rollout } = request;
  const choices = Object.entries<Plain | undefined>({ ...returnerChoice(request), plan: plan || undefined, rollout });
  const given = choices.flatMap(([name, value]): Plain[] => (value === undefined ? [] : [[name, value]]));
  return [timeout, deliver_within, ...(metadata ? [metadata] : []), ...given];
}

/** The local socket's methods that start jobs. Each starts one job for an idempotency key, however often it is asked. */
export function startingHandlers(parts: StartingParts, ownJobs: OwnJobs): Handlers<Starting, AbortSignal> {
  const idempotency = new Idempotency(parts.store, parts.masterKeys);
  const runOwn =
    (kind: OwnKind): Handlers<Starting, AbortSignal>['runners.run'] =>
    async (request, closed) => {
      const { jid, finished } = await idempotency.once<{ jid: string; finished?: OwnJob['finished'] }>(request, {
        asked: [kind, request.call],
        start: (claim) => ownJobs.start(kind, request, [], claim),
        recall: async (first) => ({ jid: first }),
      });
      if (request.async) return { jid };
      return { jid, ...(await (finished ?? recallAnswer(parts, jid, closed))) };
    };
  const start = ({ rollout, ...request }: JobRequest, claim?: Claim): Promise<Published> =>
    rollout ? parts.rollouts.start({ ...request, rollout }, claim) : parts.dispatcher.publish(request, [], claim);
  const recall = (jid: string): Promise<Published> => recallPublished(parts, jid);
  const publish = (request: JobRequest): Promise<Published> => {
    const { tgt, tgt_type, delimiter, calls, multi } = request;
    const asked = ['minions', tgt, tgt_type, delimiter, calls, multi, ...mannerOf(request)];
    return idempotency.once(request, { asked, start: (claim) => start(request, claim), recall });
  };
  return {
    'jobs.publish': publish,
    'rollouts.start': publish,
    'plans.apply': ({ plan, ...request }) =>
      idempotency.once(request, {
        asked: ['plan', plan, ...mannerOf(request)],
        async start(claim) {
          // It would run long after the check of its age.
          if (request.deliver_within)
            throw new MusterError('INVALID_VALUE', 'A plan cannot be held for absent minions');
          const { job, calls, minions } = await readPlan(parts, plan);
          const within = [...(job.condition?.targets ?? []), ...(request.within ?? [])];
          const target = { tgt: minions, tgt_type: 'list', delimiter: ':', within };
          return start({ ...request, ...target, calls, multi: false, secrets: job.secrets, applies_plan: plan }, claim);
        },
        recall,
      }),
    async 'jobs.started'(request) {
      const jobs: Published[] = [];
      for (const jid of await idempotency.started(request)) jobs.push(await recallPublished(parts, jid));
      return jobs;
    },
    'runners.run': runOwn('runner'),
    'wheel.run': runOwn('wheel'),
  };
}
