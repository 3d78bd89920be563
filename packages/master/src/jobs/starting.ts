import { type controlMethods, type Handlers, type ResultOf, returnerChoice } from '@muster/protocol';
import { compareText, MusterError } from '@muster/values';
import type { MasterKeys } from '../keys/master-keys.ts';
import { type Answer, answerOf, type OwnJob, type OwnJobs, type OwnKind } from '../runners/runner-jobs.ts';
import type { Store } from '../store/store.ts';
import type { Dispatcher } from './dispatcher.ts';
import { Idempotency } from './idempotency.ts';
import type { JobLedger } from './ledger.ts';

export interface StartingParts {
  readonly store: Pick<Store, 'job' | 'outcomes' | 'claimedJobs'>;
  readonly ledger: Pick<JobLedger, 'read'>;
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly masterKeys: Pick<MasterKeys, 'chain'>;
}

type Starting = Pick<typeof controlMethods, 'jobs.publish' | 'jobs.started' | 'runners.run' | 'wheel.run'>;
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
  for (let cursor: string | undefined; !closed.aborted; ) {
    const page = await ledger.read(jid, cursor, closed);
    const stored = page.outcomes.find(({ result }) => result);
    if (stored?.result) return answerOf(jid, { ...stored.result, masked: stored.masked });
    if (page.done) break;
    cursor = page.cursor;
  }
  throw new MusterError('ANSWER_NOT_KEPT', `This idempotency key started the job ${jid}, which ended without a result`);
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
  return {
    'jobs.publish'(request) {
      // Not `among` and `progress`, which callers derive from the fleet of the moment, nor `follow`, which changes nothing.
      const { tgt, tgt_type, delimiter, calls, multi, timeout = null, deliver_within = 0, metadata } = request;
      const notes = metadata ? [metadata] : [];
      const returners = Object.entries(returnerChoice(request)).filter(([, value]) => value !== undefined);
      return idempotency.once(request, {
        asked: ['minions', tgt, tgt_type, delimiter, calls, multi, timeout, deliver_within, ...notes, ...returners],
        start: (claim) => parts.dispatcher.publish(request, [], claim),
        recall: (jid) => recallPublished(parts, jid),
      });
    },
    async 'jobs.started'(request) {
      const jobs: Published[] = [];
      for (const jid of await idempotency.started(request)) jobs.push(await recallPublished(parts, jid));
      return jobs;
    },
    'runners.run': runOwn('runner'),
    'wheel.run': runOwn('wheel'),
  };
}
