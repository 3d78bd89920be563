import { type Infer, t } from '@muster/values';
import { auditMethods } from './audit.ts';
import { commandMethods } from './commands.ts';
import { functionCall, maskedField, minionOutcome, targetFields } from './control.ts';
import { driftMethods } from './drift.ts';
import { jobOrderFields } from './link.ts';
import { jobId, minionId } from './names.ts';
import { rolloutOptions } from './rollouts.ts';
import { method } from './rpc.ts';

/** Who a token of the REST API stands for. The times are in seconds since 1970. */
export const login = t.record({
  user: t.string,
  eauth: t.string,
  groups: t.list(t.string),
  start: t.number,
  expire: t.number,
  /** What salt-api needs to check the account again. Only the token, which is not stored, decrypts it. */
  evidence: t.bytes.optional(),
});
export type Login = Infer<typeof login>;

/** A job as the master keeps it. Minions are sent only its order. */
export const storedJob = t.record({
  ...jobOrderFields,
  /** The ids of a list target that had no accepted key. */
  missing: t.list(t.string).optional(),
  /** The login of the REST API that started it. */
  owner: t.string.optional(),
  /** The seconds that its starter gave as a timeout. */
  timeout: t.number.optional(),
  /** It had expired, and is described as the minion did that returned it first. */
  recalled: t.boolean.optional(),
  /** Its minions get it in turns. */
  rollout: rolloutOptions.optional(),
});
export type StoredJob = Infer<typeof storedJob>;

/** `at` is in milliseconds since 1970. */
const presenceChange = t.record({ id: t.string, change: t.oneOf(['new', 'lost']), reason: t.string, at: t.number });

const metric = t.record({
  name: t.string,
  type: t.oneOf(['gauge', 'counter', 'histogram']),
  help: t.string,
  samples: t.list(t.record({ suffix: t.string.optional(), labels: t.dict.optional(), value: t.number })),
});
export type Metric = Infer<typeof metric>;

/** What salt-api asks. Unlike a runner, none of these leaves a job or an event behind. */
export const viewMethods = {
  // `cursor` is where the event stream stood, so that a subscriber can keep the answer current.
  'presence.read': method(
    t.record(targetFields),
    t.record({
      minions: t.list(
        t.record({ id: t.string, present: t.boolean, address: t.string, last: presenceChange.optional() }),
      ),
      cursor: t.string,
    }),
  ),
  // Newest first.
  'presence.history': method(t.record({ ids: t.list(t.string).optional(), limit: t.int }), t.list(presenceChange)),
  'minions.grains': method(t.record({ id: minionId }), t.dict),
  // Newest first. A page may be short: only the lack of `next` says that there are no more.
  'jobs.list': method(
    t.record({ before: jobId.optional(), limit: t.int, minion: minionId.optional(), fun: t.string.default('*') }),
    t.record({ jobs: t.list(t.record({ job: storedJob, counts: t.dict })), next: jobId.optional() }),
  ),
  'jobs.get': method(t.record({ jid: jobId }), t.record({ job: storedJob, outcomes: t.dict })),
  // As `jobs.read`, but it never waits.
  'jobs.outcomes': method(
    t.record({ jid: jobId, cursor: t.string.optional(), ...maskedField }),
    t.record({ outcomes: t.list(minionOutcome), cursor: t.string, more: t.boolean }),
  ),
  // The ids of those that are running or paused, oldest first.
  'rollouts.active': method(t.record({}), t.list(jobId)),
  // What applying the plan would run, with its secrets, so that it can be checked against an access list.
  'plans.read': method(t.record({ plan: jobId }), t.record({ calls: t.list(functionCall), minions: t.list(t.string) })),
  // Without a login, it ends the token.
  'tokens.set': method(t.record({ hash: t.string, login: login.optional() }), t.any),
  'tokens.get': method(t.record({ hash: t.string }), t.record({ login: login.optional() })),
  'metrics.read': method(t.record({}), t.list(metric)),
  ...driftMethods,
};

/** What the master answers on its local socket. */
export const controlMethods = { ...commandMethods, ...viewMethods, ...auditMethods };
