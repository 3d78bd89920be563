import { type Infer, type Schema, t } from '@muster/values';
import { type FunctionCall, functionCall, jobRequestFields, origin, publishedJob } from './control.ts';
import { jobId } from './names.ts';
import { method } from './rpc.ts';

export const SHARE_FORMS = 'a count such as 10 or a share such as 25%';

const amountOf = (share: string): number => Number(share.replace('%', ''));

export function isShare(word: string): boolean {
  return /^(\d+|\d+(\.\d+)?%|%\d+(\.\d+)?)$/.test(word);
}

export function isBatchSize(word: string): boolean {
  return isShare(word) && amountOf(word) > 0;
}

/** A percentage is rounded down. */
export function countOf(share: string, minions: number): number {
  return share.includes('%') ? Math.floor((amountOf(share) * minions) / 100) : amountOf(share);
}

/** As `countOf`, but never nobody. */
export function batchSizeOf(share: string, minions: number): number {
  return Math.max(1, countOf(share, minions));
}

const shareThat = (fits: (word: string) => boolean): Schema<string> =>
  t.text.refined(SHARE_FORMS, (word) => (fits(word) ? word : undefined));

export const batchSize = shareThat(isBatchSize);

/** The longest wait that a timer can hold. */
const MAX_SECONDS = 2_147_483;
const seconds = t.number.refined('a number of seconds', (value) =>
  value >= 0 && value <= MAX_SECONDS ? value : undefined,
);
const timeLimit = seconds.refined('a number of seconds above zero', (value) => value || undefined);

export const rolloutFields = {
  size: batchSize.default('100%').about('How many minions are in flight at a time.'),
  batch_wait: seconds.default(0).about('Seconds before a free slot is filled.'),
  canary: batchSize.optional().about('How many minions go first, and alone.'),
  gate: functionCall.optional(),
  gate_timeout: timeLimit.default(60).about('Seconds for which the gate is tried.'),
  failhard: t.boolean.default(false).about('Halt at the first failure.'),
  max_failures: shareThat(isShare).optional().about('Halt once more than this many minions have failed.'),
  one_per: t.text.optional().about('A grain. Two minions that share its value are never in flight together.'),
  expect_restart: t.boolean.default(false).about('The job restarts each minion, or reboots its machine.'),
  restart_timeout: timeLimit.default(600).about('Seconds in which such a minion has to be back.'),
};
export const rolloutOptions = t.record(rolloutFields);
export type RolloutOptions = Infer<typeof rolloutOptions>;

/** A gate runs on the job's minions in the name of its starter, so whatever judges the job's calls has to judge it too. */
export function withGate<
  Job extends { readonly calls: readonly FunctionCall[]; readonly rollout?: RolloutOptions | undefined },
>(job: Job): Omit<Job, 'calls'> & { readonly calls: FunctionCall[] } {
  return { ...job, calls: [...job.calls, ...(job.rollout?.gate ? [job.rollout.gate] : [])] };
}

export const HALT_REASONS = ['stop', 'failhard', 'max_failures', 'canary', 'gate', 'lost', 'restart'] as const;
export type HaltReason = (typeof HALT_REASONS)[number];

/** The keys that Salt's `batch.status` has keep their names. Times are in seconds since 1970. */
export const rolloutSummaryFields = {
  jid: jobId,
  fun: t.any,
  tgt: t.any,
  tgt_type: t.string,
  user: t.string,
  state: t.oneOf(['running', 'paused', 'halted', 'complete']),
  /** No minion is in flight, and none will be. */
  ended: t.boolean,
  halted: t.boolean,
  halted_reason: t.oneOf(HALT_REASONS).optional(),
  /** The reason as a sentence. */
  halted_detail: t.string.optional(),
  batch_size: t.int,
  total: t.int,
  /** Those that have returned and left their slot, whether they succeeded or not. */
  completed: t.int,
  active: t.int,
  /** Those whose turn has not come, also after a halt. */
  pending: t.int,
  failed: t.int,
  created: t.number,
  last_progress: t.number,
};
export const rolloutSummary = t.record(rolloutSummaryFields);
export type RolloutSummary = Infer<typeof rolloutSummary>;

const ids = t.list(t.string);
const reasons = t.dict.refined(
  'texts by minion',
  (given) => new Map([...given].map(([id, why]) => [String(id), String(why)])),
);

export const rolloutStatus = t.record({
  ...rolloutSummaryFields,
  options: rolloutOptions,
  /** Each targeted minion is in one of these six. `changed` are those that have run the job, or may have. */
  changed: ids,
  /** Those whose state run never began, since it did not compile or its plan was refused. */
  unchanged: ids,
  in_flight: ids,
  waiting: ids,
  /** Those whose turn did not come, since the rollout halted. */
  spared: ids,
  /** Those that could not be given the job, with their outcomes. */
  skipped: reasons,
  /** Those that have failed, and how. */
  failures: reasons,
});
export type RolloutStatus = Infer<typeof rolloutStatus>;

export const ROLLOUT_ACTIONS = ['pause', 'resume', 'stop'] as const;
export type RolloutAction = (typeof ROLLOUT_ACTIONS)[number];

export const rolloutMethods = {
  // Not a field of `jobs.publish`, since a master that did not know the field would run the job everywhere at once.
  'rollouts.start': method(t.record({ ...jobRequestFields, rollout: rolloutOptions }), publishedJob),
  // With `wait` it waits for the rollout's end, though not for ever. There is no status if the job is no rollout.
  'rollouts.read': method(
    t.record({ jid: jobId, wait: t.boolean.default(false) }),
    t.record({ status: rolloutStatus.optional() }),
  ),
  // The groups of minions that were started together, in order, without the first `after` of them.
  'rollouts.turns': method(t.record({ jid: jobId, after: t.int }), t.list(ids)),
  // Says whether that changed anything.
  'rollouts.steer': method(
    t.record({ jid: jobId, action: t.oneOf(ROLLOUT_ACTIONS), user: t.string, origin }),
    t.boolean,
  ),
};
