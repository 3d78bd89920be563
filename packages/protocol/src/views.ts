import { type Infer, t } from '@muster/values';
import { auditMethods } from './audit.ts';
import { commandMethods } from './commands.ts';
import { functionCall, maskedField, minionOutcome, origin, targetFields } from './control.ts';
import { driftMethods } from './drift.ts';
import { jobOrderFields } from './link.ts';
import { jobId, minionId } from './names.ts';
import { rolloutOptions, rolloutSummaryFields } from './rollouts.ts';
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

/** A minion's last highstate. `return` and `masked` are only that function's part of a job of several. */
const highstate = t.record({
  job: storedJob,
  outcome: t.oneOf(['returned', 'failed']),
  retcode: t.int,
  return: t.any,
  masked: t.any.optional(),
});
export type Highstate = Infer<typeof highstate>;

const rolloutState = { rollout_state: rolloutSummaryFields.state.optional() };

/** What salt-api asks. Unlike a runner, none of those that only read leaves a job or an event behind. */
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
  // The newest whole, real one among the jobs before `before`. The search gives up after a while.
  'minions.highstate': method(
    t.record({ id: minionId, before: jobId.optional() }),
    t.record({ found: highstate.optional(), gave_up: t.boolean }),
  ),
  // Looks at a fixed number of jobs, newest first, so that `next` tells nothing about which of them matched.
  'jobs.page': method(
    t.record({ before: jobId.optional(), minion: minionId.optional(), fun: t.string.default('*') }),
    t.record({ jobs: t.list(storedJob), next: jobId.optional() }),
  ),
  // How many of the job's minions have each outcome, or only whether one minion has.
  'jobs.count': method(
    t.record({ jid: jobId, minion: minionId.optional() }),
    t.record({ counts: t.dict, ...rolloutState }),
  ),
  'jobs.get': method(t.record({ jid: jobId }), t.record({ job: storedJob, outcomes: t.dict, ...rolloutState })),
  // Ends the job wherever it is open, or only `among` these minions. `not_stopped` has a reason for each id.
  'jobs.stop': method(
    t.record({ jid: jobId, among: t.list(t.string).optional(), user: t.string, owner: t.string, origin }),
    t.record({ stopped: t.list(t.string), not_stopped: t.dict }),
  ),
  // As `jobs.read`, but it never waits.
  'jobs.outcomes': method(
    t.record({ jid: jobId, cursor: t.string.optional(), ...maskedField }),
    t.record({ outcomes: t.list(minionOutcome), cursor: t.string, more: t.boolean }),
  ),
  'jobs.outcome': method(
    t.record({ jid: jobId, id: minionId, ...maskedField }),
    t.record({ found: minionOutcome.optional() }),
  ),
  // The ids of those that are running or paused, oldest first.
  'rollouts.active': method(t.record({}), t.list(jobId)),
  // What applying the plan would run, with its secrets, so that it can be checked against an access list.
  'plans.read': method(
    t.record({ plan: jobId }),
    t.record({ calls: t.list(functionCall), minions: t.list(t.string), expires: t.number }),
  ),
  // The summary of each custom runner, by its name.
  'runners.custom': method(t.record({}), t.dict),
  // Newest first. `filters` are keywords of `audit.list`. Only the lack of `next` says that there are no more.
  'audit.read': method(
    t.record({ filters: t.dict, before: t.int.optional(), limit: t.int }),
    t.record({ entries: t.list(t.dict), next: t.int.optional() }),
  ),
  'invitations.list': method(t.record({}), t.list(t.record({ id: t.string, expires: t.number, user: t.string }))),
  // Says whether there was one.
  'invitations.revoke': method(t.record({ id: minionId, user: t.string, origin }), t.boolean),
  // Without a login, it ends the token.
  'tokens.set': method(t.record({ hash: t.string, login: login.optional() }), t.any),
  'tokens.get': method(t.record({ hash: t.string }), t.record({ login: login.optional() })),
  'metrics.read': method(t.record({}), t.list(metric)),
  ...driftMethods,
};

/** What the master answers on its local socket. */
export const controlMethods = { ...commandMethods, ...viewMethods, ...auditMethods };
