import type { Handlers, Metric, StoredJob, viewMethods } from '@muster/protocol';
import { dict, globMatcher, MusterError } from '@muster/values';
import { auditPage } from './audit/listing.ts';
import type { Drift } from './drift/drift.ts';
import { lastHighstate } from './drift/last-highstate.ts';
import type { Fleet } from './fleet.ts';
import type { Dispatcher } from './jobs/dispatcher.ts';
import { shownJob, shownOutcome } from './jobs/masking.ts';
import { type PlanParts, readPlan } from './jobs/plans.ts';
import { type StoppingParts, stopJob } from './jobs/stopping.ts';
import type { Invitations } from './keys/invitations.ts';
import type { KeyRing } from './keys/key-ring.ts';
import type { Presence } from './presence/presence.ts';
import type { Rollouts } from './rollouts/rollouts.ts';
import type { CustomRunners } from './runners/custom.ts';
import type { Housekeeping } from './store/housekeeping.ts';
import type { Store } from './store/store.ts';

export interface ViewParts extends PlanParts, StoppingParts {
  readonly store: Store;
  readonly fleet: Pick<Fleet, 'ids' | 'resolve' | 'addressOf' | 'grainsOf'>;
  readonly presence: Pick<Presence, 'ids' | 'isPresent'>;
  readonly keyRing: Pick<KeyRing, 'list'>;
  readonly dispatcher: Pick<Dispatcher, 'statistics' | 'waiting' | 'publish' | 'withdraw'>;
  readonly rollouts: Pick<Rollouts, 'activeJids' | 'state' | 'steer'>;
  readonly invitations: Pick<Invitations, 'list' | 'revoke'>;
  readonly customRunners: Pick<CustomRunners, 'summaries'>;
  readonly housekeeping: Pick<Housekeeping, 'metric'>;
  readonly drift: Pick<Drift, 'metric' | 'handlers'>;
}

const JOBS_PER_PAGE = 100;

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
  const { store, fleet, presence, rollouts, invitations } = parts;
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
    'minions.highstate': ({ id, before }) => lastHighstate(store, id, before),
    async 'jobs.page'({ before, minion, fun }) {
      const isWanted = globMatcher(fun);
      const isForMinion = async ({ jid, missing }: StoredJob): Promise<boolean> =>
        minion === undefined || missing?.includes(minion) || (await store.outcomeCounts(jid, minion)).size > 0;
      const page = await store.jobsBefore(before, JOBS_PER_PAGE);
      const jobs: StoredJob[] = [];
      for (const job of page)
        if (job.calls.some((call) => isWanted(call.fun)) && (await isForMinion(job))) jobs.push(shownJob(job));
      return { jobs, next: page[JOBS_PER_PAGE - 1]?.jid };
    },
    'jobs.count': async ({ jid, minion }) => ({
      counts: await store.outcomeCounts(jid, minion),
      rollout_state: await rollouts.state(jid),
    }),
    async 'jobs.get'({ jid }) {
      const job = await store.job(jid);
      if (!job) throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
      const rollout_state = job.rollout && (await rollouts.state(jid));
      return { job: shownJob(job), outcomes: await store.outcomes(jid), rollout_state };
    },
    'jobs.stop': (request) => stopJob(parts, request),
    async 'jobs.outcomes'({ jid, cursor, masked = false }) {
      const page = await store.outcomesAfter(jid, cursor);
      return { ...page, outcomes: page.outcomes.map((each) => shownOutcome(each, masked)) };
    },
    async 'jobs.outcome'({ jid, id, masked = false }) {
      const stored = await store.outcomeOn(jid, id);
      return { found: stored && shownOutcome(stored, masked) };
    },
    'rollouts.active': () => rollouts.activeJids(),
    async 'plans.read'({ plan }) {
      const { calls, minions, expires } = await readPlan(parts, plan);
      return { calls, minions, expires };
    },
    'runners.custom': () => new Map(parts.customRunners.summaries()),
    'audit.read': (request) => auditPage(store, request),
    'invitations.list': async () => (await invitations.list()).map(({ id, expires, user }) => ({ id, expires, user })),
    async 'invitations.revoke'({ id, ...by }) {
      const listed = (await invitations.list()).find((each) => each.id === id);
      return listed !== undefined && invitations.revoke(listed, by);
    },
    'tokens.set': ({ hash, login }) => store.write([{ op: 'token', hash, login }]).then(() => null),
    'tokens.get': async ({ hash }) => ({ login: await store.login(hash) }),
    ...parts.drift.handlers(),
    'metrics.read': () => metricsOf(parts),
  };
}
