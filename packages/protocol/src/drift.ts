import { type Infer, t } from '@muster/values';
import { targetFields } from './control.ts';
import { jobId } from './names.ts';
import { method } from './rpc.ts';

export const DRIFT_STATUSES = ['compliant', 'drifted', 'failed', 'unknown'] as const;
export type DriftStatus = (typeof DRIFT_STATUSES)[number];

/**
 * Why a record lists a state. One that is `undecided` would run, on a minion that cannot say whether it would run every
 * time. One of the kind `always` does run every time.
 */
export const DRIFT_KINDS = ['failed', 'drifted', 'undecided', 'always'] as const;
export type DriftKind = (typeof DRIFT_KINDS)[number];

const ids = t.list(t.string);
const status = t.oneOf(DRIFT_STATUSES);
/** In ISO 8601, in UTC. */
const time = t.string;
const perStatus = { compliant: t.int, drifted: t.int, failed: t.int, unknown: t.int };

/** `key` is the state's key in the return of a state run. */
const stateNames = { key: t.string, id: t.string, name: t.string, function: t.string, sls: t.string.optional() };
const stateResult = { result: t.boolean.optional(), comment: t.string, changes: t.any };

const driftedState = t.record({ ...stateNames, ...stateResult, since: time });
export type DriftedState = Infer<typeof driftedState>;

/** One minion's entry in `drift.report`. */
export const minionDrift = t.record({
  status,
  /** Since when it has had this status. */
  since: time.optional(),
  checked: time.optional(),
  jid: t.string.optional(),
  dry_run: t.boolean.optional(),
  /** Why the status is `unknown`, or why the states could not be read. */
  reason: t.string.optional(),
  /** If the status is `unknown`, what the last check found. */
  last_status: status.optional(),
  /** The states that differ or have failed. */
  differences: t.list(driftedState),
  always: t.list(t.record(stateNames)),
  undecided: t.list(driftedState).default([]),
  /** How many states a limit has kept out of those three lists. */
  omitted: t.int.default(0),
});
export type MinionDrift = Infer<typeof minionDrift>;

/** The answer of `drift.report by=state`. A limit may shorten a state's `minions`, but never its `count`. */
export const driftByState = t.record({
  counts: t.record(perStatus),
  minions: t.record({ compliant: ids, drifted: ids, failed: ids, unknown: ids }),
  states: t.list(
    t.record({
      ...stateNames,
      kind: t.oneOf(DRIFT_KINDS),
      count: t.int,
      minions: ids,
      /** The earliest on any of the minions. */
      since: time.optional(),
      /** In how many ways it differs. `variants` has the most common ones. */
      variant_count: t.int,
      variants: t.list(t.record({ count: t.int, minions: ids, ...stateResult })),
    }),
  ),
  reasons: t.list(t.record({ status, reason: t.string, minions: ids })),
  /** How many rarer states a limit has kept out of `states`. */
  omitted: t.int,
});
export type DriftByState = Infer<typeof driftByState>;

/** The minions to report on, and those for which the target is undecided. */
const selection = { minions: ids, undecided: ids };

/** The views behind the routes under `/muster/drift`. salt-api has cut the minions down to the user's reach. */
export const driftMethods = {
  // Without `states`, each entry has the numbers of its states in place of the lists.
  'drift.minions': method(t.record({ ...selection, states: t.boolean }), t.dict),
  'drift.states': method(t.record({ ...selection, key: t.string.optional() }), t.any),
  // Oldest first. Each point holds until the next.
  'drift.history': method(t.record({}), t.list(t.record({ time, ...perStatus }))),
  'drift.check': method(
    t.record({
      ...targetFields,
      among: ids.optional(),
      within: t.list(t.record({ tgt: t.any, tgt_type: t.string })).optional(),
      user: t.string,
      owner: t.string.optional(),
      origin: t.string,
    }),
    t.record({ jid: jobId, minions: ids, missing: ids }),
  ),
};
