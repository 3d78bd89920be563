import { type Reach, type Rights, visibleTarget } from '@muster/access';
import type { Outcome, RolloutSummary, StoredJob } from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';
import type { ApiParts } from '../context.ts';

export interface FoundJob {
  readonly job: StoredJob;
  readonly outcomes: Map<string, Outcome>;
  readonly rollout_state?: RolloutSummary['state'] | undefined;
}

export interface JobView extends FoundJob {
  readonly reach: Reach;
}

export function noSuchJob(jid: string): MusterError {
  return new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
}

/** No access list is applied to it. */
export async function findJob({ master }: ApiParts, jid: string): Promise<FoundJob | undefined> {
  try {
    return (await master.call('jobs.get', { jid })) as FoundJob;
  } catch (error) {
    if (codeOf(error) !== 'NO_SUCH_JOB') throw error;
    return undefined;
  }
}

/** A job as far as it shows to this user. One that does not show at all does not exist. */
export async function viewOf(
  { job, outcomes: all, rollout_state }: FoundJob,
  rights: Rights,
): Promise<JobView | undefined> {
  const reach = await rights.viewOf(job);
  const outcomes = reach.isAll ? all : new Map([...all].filter(([id]) => reach.has(id)));
  const target = visibleTarget(job, [...all.keys()], reach);
  const missing = job.missing?.filter(reach.has);
  return outcomes.size > 0 ? { job: { ...job, ...target, missing }, reach, outcomes, rollout_state } : undefined;
}

export async function viewJob(parts: ApiParts, rights: Rights, jid: string): Promise<JobView | undefined> {
  const found = await findJob(parts, jid);
  return found && viewOf(found, rights);
}

export async function existingJob(parts: ApiParts, rights: Rights, jid: string): Promise<JobView> {
  const view = await viewJob(parts, rights, jid);
  if (!view) throw noSuchJob(jid);
  return view;
}
