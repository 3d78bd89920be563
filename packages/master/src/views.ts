import { setImmediate as yieldToLoop } from 'node:timers/promises';
import type { Handlers, Metric, StoredJob, viewMethods } from '@muster/protocol';
import { type Dict, dict, globMatcher, MusterError } from '@muster/values';
import type { Drift } from './drift/drift.ts';
import type { Fleet } from './fleet.ts';
import type { Dispatcher } from './jobs/dispatcher.ts';
import { shownJob, shownOutcome } from './jobs/masking.ts';
import { type PlanParts, readPlan } from './jobs/plans.ts';
import type { KeyRing } from './keys/key-ring.ts';
import type { Presence } from './presence/presence.ts';
import type { Rollouts } from './rollouts/rollouts.ts';
import type { Housekeeping } from './store/housekeeping.ts';
import type { Store } from './store/store.ts';

export interface ViewParts extends PlanParts {
  readonly store: Store;
  readonly fleet: Pick<Fleet, 'ids' | 'resolve' | 'addressOf' | 'grainsOf'>;
  readonly presence: Pick<Presence, 'ids' | 'isPresent'>;
  readonly keyRing: Pick<KeyRing, 'list'>;
  readonly dispatcher: Pick<Dispatcher, 'statistics' | 'waiting'>;
  readonly rollouts: Pick<Rollouts, 'activeJids'>;
  readonly housekeeping: Pick<Housekeeping, 'metric'>;
  readonly drift: Pick<Drift, 'metric' | 'handlers'>;
}

const JOBS_PER_TURN = 100;
const MAX_JOBS_SEARCHED = 5000;

function gauge(name: string, help: string, value: number): Metric {
  return { name, type: 'gauge', help, samples: [{ value }] };
}

async function metricsOf({
  store,
  fleet,
  presence,
  keyRing,
  dispatcher,
  housekeeping,
  drift,
}: ViewParts): Promise<Metric[]> {
  const { bytes, waitingWrites } = await store.usage();
  const present = presence.ids().length;
  const pending = (await keyRing.list()).filter(({ state }) => state === 'pending').length;
  return [
    gauge('minions_present', 'Minions that can take a job now.', present),
    gauge('minions_lost', 'Accepted minions that are not present.', fleet.ids().length - present),
    gauge('keys_pending', 'Keys that wait for acceptance.', pending),
    ...dispatcher.statistics.metrics(),
    {
      name: 'job_queue_depth',
      type: 'gauge',
      help: 'Returns that are still expected, by where the job stands on that minion.',
      samples: [...dispatcher.waiting()].map(([outcome, value]) => ({ labels: dict({ outcome }), value })),
    },
    gauge('store_queue_depth', 'Writes that wait for the disk.', waitingWrites),
    gauge('store_size_bytes', 'The space that the store uses.', bytes),
    housekeeping.metric(),
    await drift.metric(),
  ];
}

export function viewHandlers(parts: ViewParts): Handlers<typeof viewMethods, AbortSignal> {
  const { store, fleet, presence } = parts;
  return {
    async 'presence.read'(target) {
      const cursor = await store.latestCursor();
      const { minions } = await fleet.resolve(target);
      const last = new Map((await store.history(minions, 1)).map((change) => [change.id, change]));
      return {
        cursor,
        minions: minions.map((id) => ({
          id,
          present: presence.isPresent(id),
          address: fleet.addressOf(id),
          last: last.get(id),
        })),
      };
    },
    async 'presence.history'({ ids, limit }) {
      if (!ids) return store.latestHistory(limit);
      return (await store.history(ids, limit))
        .reverse()
        .sort((a, b) => b.at - a.at)
        .slice(0, limit);
    },
    'minions.grains': ({ id }) => fleet.grainsOf(id) ?? dict(),
    async 'jobs.list'({ before, limit, minion, fun }) {
      const isWanted = globMatcher(fun);
      const jobs: { job: StoredJob; counts: Dict }[] = [];
      let next = before;
      for (let searched = 0; searched < MAX_JOBS_SEARCHED; searched += JOBS_PER_TURN) {
        const page = await store.jobsBefore(next, JOBS_PER_TURN);
        for (const job of page) {
          if (jobs.length >= limit) return { jobs, next };
          next = job.jid;
          if (!job.calls.some((call) => isWanted(call.fun))) continue;
          const counts = await store.outcomeCounts(job.jid, minion);
          if (counts.size > 0) jobs.push({ job: shownJob(job), counts });
        }
        if (page.length < JOBS_PER_TURN) return { jobs };
        await yieldToLoop();
      }
      return { jobs, next };
    },
    async 'jobs.get'({ jid }) {
      const job = await store.job(jid);
      if (!job) throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
      return { job: shownJob(job), outcomes: await store.outcomes(jid) };
    },
    async 'jobs.outcomes'({ jid, cursor, masked = false }) {
      const page = await store.outcomesAfter(jid, cursor);
      return { ...page, outcomes: page.outcomes.map((each) => shownOutcome(each, masked)) };
    },
    'rollouts.active': () => parts.rollouts.activeJids(),
    async 'plans.read'({ plan }) {
      const { calls, minions } = await readPlan(parts, plan);
      return { calls, minions };
    },
    'tokens.set': ({ hash, login }) => store.write([{ op: 'token', hash, login }]).then(() => null),
    'tokens.get': async ({ hash }) => ({ login: await store.login(hash) }),
    ...parts.drift.handlers(),
    'metrics.read': () => metricsOf(parts),
  };
}
