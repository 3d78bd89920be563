import { type Infer, t } from '@muster/values';
import { cause } from './cause.ts';
import { idempotencyFields, idempotencyKey, partOf } from './idempotency.ts';
import { eventTag, jobId, minionId } from './names.ts';
import { returnerFields } from './returners.ts';
import { method } from './rpc.ts';

/** One function with its arguments. */
export const functionCall = t.record({
  fun: t.string,
  /** Salt's argument list: positional values, then the keywords in a dictionary marked with `__kwarg__`. */
  arg: t.list(t.any).default([]),
  /** The words that `arg` was read from, when the call comes from a command line. */
  words: t.list(t.string).optional(),
});
export type FunctionCall = Infer<typeof functionCall>;

export const targetFields = {
  tgt: t.any,
  tgt_type: t.string.default('glob'),
  delimiter: t.string.default(':'),
};

export const writtenTarget = t.record({ tgt: t.any, tgt_type: t.string, delimiter: t.string.optional() });

/** Why a job did not run on a minion: its target could not be confirmed there, or proved not to hold. */
export const REFUSALS = ['undecided', 'not_matched'] as const;
export type Refusal = (typeof REFUSALS)[number];

export const OUTCOMES = [
  'waiting',
  'sent',
  'queued',
  'running',
  'returned',
  'failed',
  'interrupted',
  'not_connected',
  'not_delivered',
  'lost',
  'held',
  'expired',
  'not_started',
  ...REFUSALS,
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const OPEN_OUTCOMES: readonly Outcome[] = ['waiting', 'sent', 'queued', 'running'];

/** Whether a caller should still wait. `lost` is not open, although a late return can supersede it. */
export function isOpen(outcome: Outcome): boolean {
  return OPEN_OUTCOMES.includes(outcome);
}

/** What a minion reports for a job. It is present for the outcomes `returned`, `failed` and `interrupted`. */
export const jobResult = t.record({
  return: t.any,
  retcode: t.int,
  success: t.boolean,
  /** The outputter that the function asks for. */
  out: t.string.optional(),
});
export type JobResult = Infer<typeof jobResult>;

export const minionOutcome = t.record({ id: minionId, outcome: t.oneOf(OUTCOMES), result: jobResult.optional() });
export type MinionOutcome = Infer<typeof minionOutcome>;

export const busEvent = t.record({ cursor: t.string, tag: t.string, data: t.dict });
export type BusEvent = Infer<typeof busEvent>;

export const KEY_STATES = ['accepted', 'pending', 'rejected', 'denied'] as const;
export type KeyState = (typeof KEY_STATES)[number];

/** `pem` is the public key. An id has one key that is accepted, pending or rejected, and may have a denied one too. */
export const keyEntry = t.record({ id: minionId, state: t.oneOf(KEY_STATES), pem: t.string });
export type KeyEntry = Infer<typeof keyEntry>;

export const KEY_ACTIONS = ['accept', 'reject', 'delete'] as const;
export type KeyAction = (typeof KEY_ACTIONS)[number];

/** From where a request came, for the audit trail: `local uid 1000`, `api 203.0.113.7`, `peer web1`, `reactor`. */
export const origin = t.string.optional();

const starterFields = {
  user: t.string,
  origin,
  /** The login of the REST API that asks. Only it is given the job's whole return. Absent for a user of this machine. */
  owner: t.string.optional(),
  /** Texts in the arguments that the caller knows to be secret, such as decrypted values. */
  secrets: t.list(t.string).optional(),
  cause,
};

/** Asks for the results as others than the job's starter may see them. */
export const maskedField = { masked: t.boolean.optional() };

const ownJob = method(
  t.record({
    call: functionCall,
    ...starterFields,
    async: t.boolean.default(false),
    // Keywords of the call that are left out unless the function takes them.
    spare: t.list(t.string).optional(),
    ...idempotencyFields,
  }),
  // `masked` is the return with its secrets hidden, if it holds any.
  t.record({ jid: jobId, result: jobResult.optional(), masked: t.any.optional() }),
);

export const publishedJob = t.record({ jid: jobId, minions: t.list(t.string), missing: t.list(t.string) });

/** All that a request for a job says besides what is to run, and where. */
export const deliveryFields = {
  ...starterFields,
  /** Only these can be selected: those that the caller has checked. */
  among: t.list(t.string).optional(),
  /** Targets that must hold as well: the one that a subset was drawn from, or those of an access list. */
  within: t.list(writtenTarget).optional(),
  /** Seconds within which a minion must take the job. */
  timeout: t.number.optional(),
  /** Seconds for which the job is held for minions that are absent. */
  deliver_within: t.number.optional(),
  /** Whether each state's result is fired as an event when it finishes. */
  progress: t.boolean.optional(),
  /** Whether the output of its commands is fired as events while they run. */
  follow: t.boolean.optional(),
  /** The starter's own notes on the job. They are in its listings and in the events of its returns. */
  metadata: t.dict.optional(),
  ...returnerFields,
  ...idempotencyFields,
};

export const jobRequestFields = {
  ...targetFields,
  calls: t.list(functionCall),
  /** Whether the result is a dictionary keyed by function. */
  multi: t.boolean.default(false),
  /** The job is one call that applies states, with `test=True`. It makes a plan, which `plans.apply` can carry out. */
  plan: t.boolean.optional(),
  ...deliveryFields,
};

/** The local socket's methods for jobs, events and keys. */
export const basicMethods = {
  'targets.resolve': method(
    t.record(targetFields),
    t.record({
      minions: t.list(t.string),
      present: t.list(t.string),
      /** The ids of a list target that have no accepted key. */
      missing: t.list(t.string),
      /** Those for which the target depends on data that is missing, failed or masked. */
      undecided: t.list(t.string),
      undecided_present: t.list(t.string),
    }),
  ),
  'jobs.publish': method(t.record(jobRequestFields), publishedJob),
  // The jobs that a request has started so far, of the parts that begin with the given one. It starts nothing.
  'jobs.started': method(
    t.record({ user: t.string, idempotency_key: idempotencyKey, part_of: partOf }),
    t.list(publishedJob),
  ),
  // Waits for outcomes that changed after `cursor`. The caller pulls, so a slow one costs the master nothing.
  'jobs.read': method(
    t.record({ jid: jobId, cursor: t.string.optional(), ...maskedField }),
    t.record({ outcomes: t.list(minionOutcome), cursor: t.string, done: t.boolean }),
  ),
  'runners.run': ownJob,
  'wheel.run': ownJob,
  // Waits for events after `since`. Without `since` it answers at once, with the present position.
  'events.read': method(
    t.record({ tag: t.string.default('*'), since: t.string.optional() }),
    // `cursor` is how far the stream has been read, also past events that did not match.
    t.record({ events: t.list(busEvent), cursor: t.string }),
  ),
  'events.fire': method(t.record({ tag: eventTag, data: t.dict, cause }), t.any),
  'keys.list': method(t.record({}), t.list(keyEntry)),
  // A key is named whole, so that one swapped in after the operator looked is not the one acted on.
  'keys.change': method(
    t.record({ action: t.oneOf(KEY_ACTIONS), keys: t.list(keyEntry), user: t.string.optional(), origin }),
    t.list(keyEntry),
  ),
};
