/**
 * What leaves the master about a job passes through here: its events, the listings of the runners and those of the REST
 * API. The store keeps a job's arguments, which minions are sent, and its whole returns, which only its starter is given.
 */

import type { JobOrder, MinionOutcome, RolloutOptions, StoredJob } from '@muster/protocol';
import { ArgumentMask, MaskedJob } from '@muster/runtime';
import type { Value } from '@muster/values';
import type { JobRecord, StoredOutcome } from '../store/store.ts';

type Maskable = Pick<JobOrder, 'calls' | 'multi' | 'secrets'>;

/** A job is masked once, however many minions return. */
const masks = new WeakMap<Maskable, MaskedJob>();

export function maskOf(job: Maskable): MaskedJob {
  const mask = masks.get(job) ?? new MaskedJob(job);
  masks.set(job, mask);
  return mask;
}

/** It is masked as a keyword argument would be: by the names inside it, and by the job's other secrets. */
export function shownMetadata(job: JobOrder): Value | undefined {
  return job.metadata === undefined ? undefined : maskOf(job).value(new ArgumentMask().within(job.metadata));
}

export function shownRollout({ rollout, secrets }: StoredJob): RolloutOptions | undefined {
  if (!rollout?.gate) return rollout;
  return { ...rollout, gate: maskOf({ calls: [rollout.gate], multi: false, secrets }).calls[0] };
}

export function shownJob(job: JobRecord): StoredJob {
  const { createdAt, deliverWithinMs, secrets, condition, timeout, ...rest } = job;
  const { calls, returnerKeywords } = maskOf(job);
  return { ...rest, calls, ret_kwargs: returnerKeywords, metadata: shownMetadata(job), rollout: shownRollout(job) };
}

/** For a job that no minion is to be sent, whose arguments therefore need not be kept whole. */
export function withoutSecrets(job: JobRecord): JobRecord {
  return { ...shownJob(job), createdAt: job.createdAt, deliverWithinMs: job.deliverWithinMs };
}

export function shownOutcome({ id, outcome, result, masked }: StoredOutcome, isMasked: boolean): MinionOutcome {
  return { id, outcome, result: result && isMasked && masked !== undefined ? { ...result, return: masked } : result };
}

/** Whoever calls a runner: a login of the REST API, or else a user of the master's machine. */
export interface Reader {
  readonly user: string;
  readonly owner: string | undefined;
}

/** A user of the master's machine can read the store anyway, and so gets another's returns by asking with `unmask`. */
export function mayReadWhole(job: StoredJob, { user, owner }: Reader, unmask: boolean): boolean {
  return owner === undefined ? unmask || (job.owner === undefined && job.user === user) : job.owner === owner;
}
