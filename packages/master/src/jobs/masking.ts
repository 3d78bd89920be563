/**
 * What leaves the master about a job passes through here: its events, the listings of the runners and those of the REST
 * API. The store keeps a job's arguments, which minions are sent, and its whole returns, which only its starter is given.
 */

import type { JobOrder, MinionOutcome, StoredJob } from '@muster/protocol';
import { MaskedJob } from '@muster/runtime';
import type { JobRecord, StoredOutcome } from '../store/store.ts';

/** A job is masked once, however many minions return. */
const masks = new WeakMap<JobOrder, MaskedJob>();

export function maskOf(job: JobOrder): MaskedJob {
  const mask = masks.get(job) ?? new MaskedJob(job);
  masks.set(job, mask);
  return mask;
}

export function shownJob(job: JobRecord): StoredJob {
  const { createdAt, deliverWithinMs, secrets, condition, timeout, metadata, ...rest } = job;
  const mask = maskOf(job);
  return { ...rest, calls: mask.calls, metadata: metadata === undefined ? undefined : mask.value(metadata) };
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
